// Inputs at the default limits, and just beyond them. Each is a call and its paths, with the arguments as text.
import { createHash, createPrivateKey, randomUUID, sign } from 'node:crypto';
import { DEFAULT_LIMITS as LIMITS } from '../../build/core/limits.js';
import { canonicalJson } from '../../build/encoding/json-writer.js';
import { generateKey } from '../../dist/issue/index.js';
import { CALL, deployment, ISSUER, PAY, RECIPIENT, REQUEST } from './deployment.js';

const b64 = (text) => Buffer.from(text).toString('base64url');
const hash = (text) => createHash('sha256').update(text).digest('base64url');
const signedPart = (token) => token.slice(0, token.lastIndexOf('.'));
const repeated = (count, make) => Array.from({ length: Math.floor(count) }, (_, index) => make(index));
const seconds = () => Math.floor(Date.now() / 1000);

function signer({ privateKey, publicKey: { crv, kty, x, y } }) {
  const key = { key: createPrivateKey({ key: privateKey, format: 'jwk' }), dsaEncoding: 'ieee-p1363' };
  const [alg, digest] = kty === 'OKP' ? ['Ed25519', null] : ['ES256', 'sha256'];
  const jwk = { crv, kty, x, y };
  const jws = (header, payload) => {
    const input = `${b64(canonicalJson({ alg, ...header }))}.${b64(payload)}`;
    return `${input}.${sign(digest, Buffer.from(input), key).toString('base64url')}`;
  };
  return { jwk, thumbprint: hash(canonicalJson(jwk)), jws };
}

// ES256, because a key that is new costs more to import than any other that is as quick to make.
const newHolder = () => signer(generateKey({ algorithm: 'ES256' }));

export const world = deployment();
world.config.domains[0].baseline = { [PAY]: 'on-loop' };
const expiry = seconds() + 3600;

/** `claimsAt` gives each hop's own claims. The path's `prove` takes the arguments' text. */
function chain(format, hops, claimsAt) {
  const [issuer, tokens] = [signer(world.issuer), []];
  let holder, id;
  for (let depth = 0; depth < hops; depth++) {
    const parent = format === 'aat' && holder;
    holder = newHolder();
    const claims = {
      iss: parent ? `urn:ietf:params:oauth:jwk-thumbprint:sha-256:${parent.thumbprint}` : ISSUER,
      ...(!parent && { aud: RECIPIENT, sub: 'alice', skill: 'billing', tier: 'B' }),
      client_id: 'planner',
      jti: randomUUID(),
      iat: seconds() - 60 + depth,
      exp: expiry,
      cnf: format === 'aat' ? { jwk: holder.jwk } : { jkt: holder.thumbprint },
      ...(format !== 'oauth' && { del_depth: depth, del_max_depth: 20 }),
      par_hash: depth > 0 ? hash(signedPart(tokens.at(-1))) : undefined,
      ...claimsAt(depth),
    };
    id = claims.jti;
    tokens.push((parent || issuer).jws({ typ: format === 'aat' ? 'aat+jwt' : 'at+jwt' }, canonicalJson(claims)));
  }
  const leaf = tokens.at(-1);
  const prove = (text) => {
    const fresh = { jti: randomUUID(), iat: seconds() };
    if (format !== 'aat') {
      const claims = { ...fresh, htm: REQUEST.method, htu: REQUEST.url, ath: hash(leaf) };
      return holder.jws({ typ: 'dpop+jwt', jwk: holder.jwk }, JSON.stringify(claims));
    }
    const claims = JSON.stringify({ ...fresh, aat_id: id, aat_hash: hash(signedPart(leaf)), aat_tool: PAY });
    return holder.jws({ typ: 'aat-pop+jwt' }, `${claims.slice(0, -1)},"hta":${text}}`);
  };
  return { format, tokens, prove };
}

const WILDCARD = { constraint_type: 'wildcard' };
const tools = (data) => ({
  authorization_details: [{ type: 'attenuating_agent_token', tools: { [PAY]: { data, '*': WILDCARD } } }],
});
const delegation = (constraints) => ({
  authorization_details: [{ type: 'agent_delegation', scopes: [PAY], constraints }],
});

/** `any` and `all` in turn, around a list in which each clause finds its parent's only after half of the others. */
function nested(depth, width) {
  const clauses = repeated(width, (value) => ({ constraint_type: 'not_one_of', excluded: [value] }));
  let constraint = { constraint_type: 'all', constraints: clauses };
  for (let level = 2; level < depth; level++)
    constraint = { constraint_type: level % 2 ? 'all' : 'any', constraints: [constraint] };
  return constraint;
}

const around = (data) => `{"amount":50,"data":${data}}`;
const ROOM = LIMITS.argumentBytes - around('[]').length;
const listOf = (item, room = ROOM) => around(`[${repeated((room + 1) / (item.length + 1), () => item)}]`);
const SMALL = JSON.stringify(CALL.arguments);

const ARGUMENTS = {
  'empty objects': () => listOf('{}'),
  'lists 128 deep': () => listOf(`${'['.repeat(126)}${']'.repeat(126)}`),
  'one list at the bottom of 127': () =>
    around(`${'['.repeat(127)}${repeated(ROOM / 2 - 128, () => 0)}${']'.repeat(127)}`),
  'members in no order': () =>
    around(
      `{${repeated(ROOM / 9 - 1, (index) => `"${((index * 7919) % 1_000_003).toString(36).padStart(4, '_')}":0`)}}`,
    ),
  'numbers for names': () => listOf('{"1023":0}'),
  'numbers spelled oddly': () => listOf('0.0'),
  escapes: () => listOf('"\\n"'),
};

function present(chains, text) {
  const paths = chains.map(({ format, tokens, prove }) => ({ format, tokens, proof: prove(text) }));
  return { text, paths };
}

/** Each is `[name, the decision, make]`. */
export function atTheLimits() {
  const paths = (format, hops, claimsAt) => repeated(LIMITS.paths, () => chain(format, hops, claimsAt));
  const aat = (text) => {
    const constraint = nested(LIMITS.constraintDepth, 125);
    const claims = { ...tools(constraint), padding: repeated(1200, () => ({})) };
    return present(
      paths('aat', LIMITS.tokens, () => claims),
      text,
    );
  };
  const budgets = (count) => repeated(count, (index) => ({ key: `k${index}`, max_subtree: 1 }));
  const drawing = (count) => `{"amount":50,${repeated(count, (index) => `"k${index}":0`)}}`;
  const actors = (depth) => ({ sub: `a${depth}`, client_id: `b${depth}`, act: depth ? actors(depth - 1) : undefined });
  return [
    ...Object.entries(ARGUMENTS).map(([name, text]) => [`aat; arguments of ${name}`, 'allow', () => aat(text())]),
    [
      'aat; proofs of 2 MiB over other arguments',
      'refuse',
      () => ({ ...aat(listOf('{}', (LIMITS.proofBytes * 3) / 4 - 1000)), text: listOf('{}') }),
    ],
    [
      'aat; every hop inherits a name of 40 KB',
      'allow',
      () =>
        present(
          paths('aat', LIMITS.tokens, (depth) => ({ ...tools(WILDCARD), ...(!depth && { sub: 'ā'.repeat(20_000) }) })),
          listOf('{}'),
        ),
    ],
    [
      'agent-delegation; 50 budgets on each hop',
      'allow',
      () => {
        const chains = paths('agent-delegation', LIMITS.tokens, () => delegation(budgets(50)));
        const ids = chains.flatMap(({ tokens }) =>
          tokens.map((token) => JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).jti),
        );
        const totals = ids.flatMap((token) =>
          budgets(50).map(({ key }) => ({ domain: ISSUER, token, key, type: 'max_subtree', spent: 0 })),
        );
        return { ...present(chains, drawing(50)), inputs: { totals } };
      },
    ],
    [
      'agent-delegation; 700 budgets under ids of 20 KB',
      'refuse',
      () =>
        present(
          paths('agent-delegation', 4, () => ({ ...delegation(budgets(700)), jti: randomUUID().repeat(560) })),
          drawing(700),
        ),
    ],
    [
      'oauth; 250 actors for a name of 40 KB',
      'allow',
      () =>
        present(
          paths('oauth', 1, () => ({ scope: PAY, sub: 'ā'.repeat(20_000), act: actors(124) })),
          listOf('{}'),
        ),
    ],
  ];
}

/** Each is `[name, the fault's code, make]`. */
export function beyondTheLimits() {
  const one = (hops, claims, text = SMALL) => present([chain('aat', hops, () => claims)], text);
  const plain = tools({ ...WILDCARD, optional: true });
  const padded = (bytes) => ({ ...plain, padding: 'x'.repeat(bytes) });
  const asking = (text) => ({ ...one(3, plain), text });
  const each = (input, change) => ({ ...input, paths: input.paths.flatMap(change) });
  return [
    ['17 paths', 'limit_exceeded', () => each(one(1, plain), (path) => repeated(LIMITS.paths + 1, () => path))],
    ['17 tokens', 'limit_exceeded', () => one(LIMITS.tokens + 1, plain)],
    ['A token above 64 KiB', 'limit_exceeded', () => one(1, padded(LIMITS.tokenBytes * 0.75))],
    ['A path above 256 KiB', 'limit_exceeded', () => one(5, padded(40_000))],
    [
      'A proof above 2 MiB',
      'limit_exceeded',
      () => each(one(3, plain), (path) => ({ ...path, proof: 'x'.repeat(LIMITS.proofBytes + 1) })),
    ],
    ['Arguments above 1 MiB', 'call_invalid', () => asking(listOf('{"a":1}', LIMITS.argumentBytes))],
    ['Arguments 129 deep', 'call_invalid', () => asking(around(`${'['.repeat(128)}${']'.repeat(128)}`))],
    ['Constraints 33 deep', 'malformed', () => one(3, tools(nested(LIMITS.constraintDepth + 1, 1)))],
    ['More than 250,000 comparisons', 'limit_exceeded', () => one(3, tools(nested(2, 400)))],
  ];
}

function withCall(text, members) {
  const call = `{"capability":"${PAY}","recipient":"${RECIPIENT}","arguments":${text}}`;
  return `{"call":${call},${JSON.stringify({ ...members, request: REQUEST }).slice(1)}`;
}

/** A case for `warranto evaluate`. */
export const caseOf = ({ text, ...members }) =>
  withCall(text, { instant: new Date(), config: world.config, ...members });

/** A request's body, with as many of the proofs as the service's limit has room for. */
export function bodyOf({ text, paths }) {
  const bare = paths.map(({ format, tokens }) => ({ format, tokens }));
  let room = LIMITS.requestBytes - Buffer.byteLength(withCall(text, { paths: bare })) - 1024;
  return withCall(text, { paths: paths.map((path, index) => ((room -= path.proof.length) > 0 ? path : bare[index])) });
}
