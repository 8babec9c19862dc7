// Compact JWS, against a naive strict reading and node:crypto.
import assert from 'node:assert/strict';
import { mutate, splitHead } from '../engine.js';
import { JSON_WORDS, jsonSource, nested, spell, twist } from '../grammar.js';
import { b64, ed25519, es256, rsaPair, signJws } from '../keys.js';
import { base64, isMap, strictJson } from '../naive.js';

const ALGORITHMS = { chain: ['Ed25519', 'ES256', 'PS256'], oauth: ['Ed25519', 'EdDSA', 'ES256', 'PS256', 'RS256'] };
const ALGS = [...ALGORITHMS.oauth, 'none', 'HS256', 'es256', ['ES256']];
const BAD_UTF8 = [[0xff], [0xc0, 0xa2], [0xed, 0xa0, 0x80], [0xe2, 0x82]];
const READING_CODES = ['malformed', 'duplicate_member', 'non_finite'];

/** `{ header, claims }`, or why there are none. */
function read(token, depth) {
  const parts = token.split('.').map((part) => base64(part, '-_'));
  if (parts.length !== 3) return 'parts';
  if (parts[2] && token.indexOf('.') > 65_536) return 'header size';
  if (parts.includes(undefined)) return 'base64url';
  const [header, claims] = parts.slice(0, 2).map((bytes) => strictJson(bytes, depth));
  if (header.flaw ?? claims.flaw) return header.flaw ?? claims.flaw;
  if (!isMap(header.value) || !isMap(claims.value)) return 'not an object';
  return 'crit' in header.value ? 'crit' : { header: header.value, claims: claims.value, signature: parts[2] };
}

export async function create(load) {
  const { CHAIN_ALGORITHMS, decodeJws, OAUTH_ALGORITHMS, verifyJws } = await load('formats/jws.js');
  const { importPublicKey } = await load('crypto/public-key.js');
  const { Fault } = await load('core/fault.js');
  const { NumberText } = await load('encoding/json.js');
  const trusted = [ed25519('one'), ed25519('two'), es256('curve'), ...rsaPair()];
  const stranger = ed25519('stranger');
  const named = trusted.map(({ kid, jwk }) => ({ kid, key: importPublicKey(jwk) }));

  function rounded(value) {
    if (value instanceof NumberText) return Number(value.text);
    if (!isMap(value)) return Array.isArray(value) ? value.map(rounded) : value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, rounded(member)]));
  }

  function faultOr(run) {
    try {
      return run();
    } catch (error) {
      if (error instanceof Fault) return error;
      throw error;
    }
  }

  function part(random, usual, extras) {
    const { pick, below, oneIn } = random;
    if (!oneIn(3)) return spell(usual);
    if (oneIn(400)) return spell({ ...usual, pad: 'x'.repeat(49_100 + below(40)) });
    const adding = (bytes) =>
      Buffer.concat([`${spell(usual).slice(0, -1)},"x":`, bytes, '}'].map((b) => Buffer.from(b)));
    return pick([
      () => twist(random, usual, extras),
      () => twist(random, usual, extras),
      () => mutate(random, spell(usual), JSON_WORDS),
      () => jsonSource(random, 1),
      () => adding(oneIn(2) ? nested(below(4)) : jsonSource(random, 2)),
      () => (oneIn(3) ? `\ufeff${spell(usual)}` : adding([0x22, ...pick(BAD_UTF8), 0x22])),
    ])();
  }

  return {
    head: true,
    words: [...'.=+/-_AQgw \n\0Łé', '==', '..', b64('{}'), b64('{"alg":"none"}')],
    generate(random) {
      const { pick, below, oneIn } = random;
      const key = pick([...trusted, trusted[0], trusted[0], trusted[1], stranger]);
      const kid = oneIn(3) ? pick([undefined, 'unknown', pick(trusted).kid]) : key.kid;
      const extras = { crit: ['b64'], b64: false, jwk: key.jwk };
      const header = part(random, { alg: oneIn(5) ? pick(ALGS) : key.alg, kid }, extras);
      const alter = pick([
        (signature) => key.twin?.(signature) ?? signature,
        (signature) => signature.subarray(pick([1, signature.length])),
        (signature) =>
          Buffer.concat(
            pick([
              [signature, Buffer.of(0)],
              [Buffer.of(0), signature],
            ]),
          ),
        (signature) => signature.fill(0),
        // A signature that starts with a zero byte is the same number without it.
        (signature) => signature.subarray(signature[0] === 0 ? 1 : 0),
      ]);
      const token = signJws(key, header, part(random, { sub: 'alice', n: below(1e6) }), oneIn(3) ? alter : undefined);
      return `${pick(['chain', 'oauth'])} ${pick([1, 2, 3, 128, 128])}\n${token}`;
    },
    check(input) {
      const [head, token] = splitHead(input);
      const [family, depth] = head.split(' ');
      // The first reading may cache the header, which must not carry it past a lower limit.
      const [, jws] = [128, Number(depth)].map((most) => {
        const [got, wanted] = [faultOr(() => decodeJws(token, most)), read(token, most)];
        if (typeof wanted === 'string') {
          assert.ok(got instanceof Fault, `accepted, despite: ${wanted}`);
          assert.ok((wanted === 'header size' ? ['limit_exceeded'] : READING_CODES).includes(got.code), got.code);
          return wanted;
        }
        assert.ok(!(got instanceof Fault), `refused: ${got.message}`);
        assert.deepEqual([rounded(got.header), rounded(got.claims)], [wanted.header, wanted.claims]);
        assert.equal(got.signingInput, token.split('.', 2).join('.'));
        return { got, ...wanted };
      });
      if (typeof jws === 'string') return `refused: ${jws}`;

      const { got, header, signature } = jws;
      const message = Buffer.from(got.signingInput);
      const isAllowed = ALGORITHMS[family].includes(header.alg);
      const chosen = trusted.filter(({ kid }) => kid === header.kid);
      const signer = (chosen.length > 0 ? chosen : trusted).find(
        (key) => isAllowed && key.alg === header.alg.replace('EdDSA', 'Ed25519') && key.verify(message, signature),
      );
      const fault = faultOr(() => verifyJws(got, named, family === 'chain' ? CHAIN_ALGORITHMS : OAUTH_ALGORITHMS));
      assert.equal(fault?.code, signer ? undefined : 'signature_invalid');
      if (!signer) return `refused: ${isAllowed ? 'signature' : 'alg'}`;
      const made = signer.sign(message);
      if (made.equals(signature)) return `accepted: ${signer.alg}`;
      assert.deepEqual(signature, signer.twin?.(made), 'a signature that nobody made verifies');
      return 'accepted: ES256 twin';
    },
  };
}
