// Properly signed but odd tokens and proofs, through the whole evaluator. The oracle is one-sided: it knows things that
// no valid path lacks, and that an untouched path is valid.
import assert from 'node:assert/strict';
import { mutate, splitHead } from '../engine.js';
import { JSON_WORDS, spell, twist } from '../grammar.js';
import { ed25519, sha256, signJws } from '../keys.js';
import { strictJson } from '../naive.js';

const [ISSUER, RECIPIENT, NOW, TOOL] = ['https://auth.example.com', 'https://tools.example.com', 1_803_902_400, 'pay'];
const REQUEST = { method: 'POST', url: `${RECIPIENT}/mcp` };
const CALL = { capability: TOOL, arguments: { amount: 50, to: 'acme', tags: ['a'] }, recipient: RECIPIENT };
const SIGNERS = ['issuer', 'planner', 'payer'].map(ed25519);
const EXTRAS = {
  nbf: NOW - 1,
  act: { sub: 'helper', act: { sub: 'other' } },
  status: { status_list: { idx: 0, uri: 'http://127.0.0.1/status' } },
  aud: [RECIPIENT, 'other'],
  aat_aud: RECIPIENT,
  scope: [TOOL],
  nonce: 'n',
  jwk: SIGNERS[1].jwk,
};
const AAT_ARGUMENTS = {
  amount: { constraint_type: 'all', constraints: [{ constraint_type: 'range', min: 1, max: 100 }] },
  to: {
    constraint_type: 'any',
    constraints: [
      { constraint_type: 'exact', value: 'acme' },
      { constraint_type: 'one_of', values: ['a', 'b'] },
    ],
  },
  tags: { constraint_type: 'subset', allowed: ['a', 'b'] },
};
const CONSTRAINTS = [
  { key: 'amount', max: 100 },
  { key: 'to', one_of: ['acme'] },
  { key: 'to', prefix: 'ac' },
  { key: 'to', rank: 'acme', order: ['a', 'acme'] },
];

const hash = (text) => sha256(text, 'base64url');
const thumbprint = ({ jwk }) => hash(spell(jwk));
const link = (token) => hash(token.split('.', 2).join('.'));

/** A path. `write` gives the text of each header and payload, and the links follow whatever it wrote. */
function build(format, write) {
  const isAat = format === 'aat';
  const tokens = [];
  const sign = (name, key, header, claims) =>
    signJws(key, write(`${name}-header`, { alg: 'Ed25519', ...header }), write(name, claims));
  for (const [depth, name] of (format === 'oauth' ? ['root'] : ['root', 'child']).entries()) {
    const [signer, holder] = [SIGNERS[isAat ? depth : 0], SIGNERS[depth + 1]];
    const entry = isAat
      ? { type: 'attenuating_agent_token', tools: { [TOOL]: AAT_ARGUMENTS } }
      : { type: 'agent_delegation', scopes: [TOOL], constraints: CONSTRAINTS };
    const claims = {
      iss: isAat && depth ? `urn:ietf:params:oauth:jwk-thumbprint:sha-256:${thumbprint(signer)}` : ISSUER,
      ...{ aud: RECIPIENT, sub: 'alice', client_id: holder.kid, skill: 'billing', tier: 'B', jti: name },
      ...{ iat: NOW - 600, exp: NOW + 3600, authorization_details: [entry] },
      cnf: isAat ? { jwk: holder.jwk } : { jkt: thumbprint(holder) },
      ...(format !== 'oauth' && { del_depth: depth, del_max_depth: 3, par_hash: tokens[0] && link(tokens[0]) }),
    };
    tokens.push(sign(name, signer, { typ: isAat ? 'aat+jwt' : 'at+jwt', kid: signer.kid }, claims));
  }
  const [holder, leaf] = [SIGNERS[tokens.length], tokens.at(-1)];
  const bound = isAat
    ? { aat_id: 'child', aat_hash: link(leaf), aat_tool: TOOL, hta: CALL.arguments }
    : { htm: REQUEST.method, htu: REQUEST.url, ath: hash(leaf) };
  const header = isAat ? { typ: 'aat-pop+jwt' } : { typ: 'dpop+jwt', jwk: holder.jwk };
  return { format, tokens, proof: sign('proof', holder, header, { jti: 'proof', iat: NOW, ...bound }) };
}

function checkValid(place, text, usual) {
  const { value, flaw } = strictJson(Buffer.from(text));
  assert.equal(flaw, undefined);
  // -0 is a way to write 0.
  const plain = (given) => (given === 0 ? 0 : given);
  const same = (...names) =>
    names.forEach((name) => name in usual && assert.deepEqual(plain(value[name]), usual[name], name));
  if (place.endsWith('header')) {
    assert.ok(['Ed25519', 'EdDSA'].includes(value.alg) && !('crit' in value), 'alg or crit');
  } else if (place === 'proof') {
    same('htm', 'ath', 'aat_id', 'aat_hash', 'aat_tool', 'hta');
    assert.ok(typeof value.iat === 'number' && Math.abs(value.iat - NOW) <= 60, 'iat');
  } else {
    same('iss', 'par_hash', 'del_depth');
    assert.ok(typeof value.exp === 'number' && value.exp > NOW, 'exp');
    for (const { type } of value.authorization_details ?? []) assert.equal(type, usual.authorization_details[0].type);
  }
}

export async function create(load) {
  const { createEvaluator } = await load('index.js');
  const formats = ['agent-delegation', 'aat', 'oauth'];
  const keys = [{ role: 'issuer', identity: 'platform', jwk: { ...SIGNERS[0].jwk, kid: 'issuer' } }];
  const evaluator = createEvaluator({
    config: {
      recipients: [RECIPIENT],
      clock: { source: 'fixed', skewSeconds: 5 },
      domains: [{ issuer: ISSUER, formats, keys, baseline: { [TOOL]: 'on-loop' } }],
      actions: { [TOOL]: { material: 'all' } },
    },
  });
  const usual = new Map();
  for (const format of formats) build(format, (place, part) => spell(usual.set(`${format} ${place}`, part) && part));
  const heads = [...usual.keys()].flatMap((head) => (head.endsWith('header') ? [head] : [head, head, head]));

  return {
    head: true,
    words: JSON_WORDS,
    generate(random) {
      const head = random.pick(heads);
      const text = random.oneIn(20) ? spell(usual.get(head)) : twist(random, usual.get(head), EXTRAS);
      return `${head}\n${random.oneIn(20) ? mutate(random, text, JSON_WORDS) : text}`;
    },
    check(input) {
      const [head, text] = splitHead(input);
      const [format, place] = head.split(' ');
      const paths = [build(format, (name, part) => (name === place ? text : spell(part)))];
      const judge = () =>
        evaluator.evaluate({ instant: new Date(NOW * 1000).toISOString(), call: CALL, request: REQUEST, paths });
      const result = judge();
      const [{ valid, reason }] = result.paths;
      assert.notEqual(reason?.code, 'path_error', reason?.message);
      assert.deepEqual(judge(), result);
      assert.equal(result.decision === 'allow', valid);
      if (text === spell(usual.get(head))) assert.equal(reason, undefined);
      if (!valid) return `refused: ${format}, ${reason.code}`;
      checkValid(place, text, usual.get(head));
      return `accepted: ${format}`;
    },
  };
}
