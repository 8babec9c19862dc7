// Ledger records in their envelopes, against a naive reading and node:crypto. An input is a record's text, a NUL and an
// envelope. With no NUL, the key that its first line names signs the text afresh, however it was mutated.
import assert from 'node:assert/strict';
import { mutate, splitHead } from '../engine.js';
import { JSON_WORDS, spell, twist } from '../grammar.js';
import { ed25519, sha256 } from '../keys.js';
import { base64, isMap, strictJson } from '../naive.js';
import { EVALUATOR_TYPES, EXTRAS, readRecord, RECORDS } from '../naive-record.js';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const TYPES = {
  _type: 'https://in-toto.io/Statement/v1',
  predicateType: 'https://safe-agents.dev/promotion-record/v1',
};
const key = (kid, role, rest) => ({ ...ed25519(kid), role, state: 'active', signs: ['records'], ...rest });
const KEYS = [
  key('issuer', 'issuer'),
  key('evaluator', 'evaluator'),
  key('retired', 'issuer', { state: 'retired' }),
  key('withdrawn', 'issuer', { state: 'withdrawn' }),
  key('tokens', 'issuer', { signs: ['tokens'] }),
  key('both', 'issuer'),
  key('both', 'evaluator', { kid: 'twin' }),
];
const keyNamed = (name) => KEYS.find(({ kid }) => kid === name);

const encoded = (payload) => Buffer.concat([Buffer.from(`DSSEv1 28 ${PAYLOAD_TYPE} ${payload.length} `), payload]);
const statementOf = (text, kid) => ({
  ...TYPES,
  subject: [{ digest: { sha256: sha256(text, 'hex') } }],
  predicate: { signer: { key_id: kid } },
});

function seal(statement, keyid, signer = keyNamed(keyid)) {
  const payload = Buffer.from(statement);
  const sig = signer.sign(encoded(payload)).toString('base64');
  return { payloadType: PAYLOAD_TYPE, payload: payload.toString('base64'), signatures: [{ keyid, sig }] };
}

/** The record, or why it is refused. */
function read(text, envelope, isNew) {
  const payload = base64(envelope?.payload, '+/');
  if (!payload || envelope.payloadType !== PAYLOAD_TYPE) return 'envelope';
  const { value: statement } = strictJson(payload);
  if (Object.keys(TYPES).some((name) => statement?.[name] !== TYPES[name])) return 'statement';
  const isBound = statement.subject?.[0]?.digest?.sha256 === sha256(text, 'hex');
  if (!isBound || Buffer.from(text).toString() !== text) return 'digest';
  const signer = keyNamed(statement.predicate?.signer?.key_id);
  if (!signer?.signs.includes('records')) return 'signer';
  const { signatures } = envelope;
  if (!Array.isArray(signatures) || signatures.length < 1 || signatures.length > 8) return 'signature count';
  for (const signature of signatures) {
    const bytes = isMap(signature) && signature.keyid === signer.kid && base64(signature.sig, '+/');
    if (!bytes || !signer.verify(encoded(payload), bytes)) return 'signature';
    assert.deepEqual(bytes, signer.sign(encoded(payload)), 'a signature that nobody made verifies');
  }
  if (signer.state === 'withdrawn' || (isNew && signer.state === 'retired')) return 'key state';
  if (['both', 'twin'].includes(signer.kid)) return 'key in both roles';
  const record = readRecord(text);
  if (typeof record === 'string') return record;
  return EVALUATOR_TYPES.includes(record.type) === (signer.role === 'evaluator') ? record : 'role';
}

export async function create(load) {
  const { verifyRecord } = await load('core/rules/role-separated-keys.js');
  const { importPublicKey } = await load('crypto/public-key.js');
  const { Fault } = await load('core/fault.js');
  const keys = KEYS.map((given) => ({ ...given, identity: given.kid, key: importPublicKey(given.jwk) }));

  return {
    head: true,
    words: [...JSON_WORDS, '=', '"in-loop"', '"on-loop"', '"out-of-loop"', '"lapse"', '"promotion"', '+00:00'],
    generate(random) {
      const { pick, below, times, oneIn } = random;
      const record = { ...pick(RECORDS) };
      while (oneIn(3)) {
        const name = pick([...Object.keys(record), 'fromLevel', 'toLevel']);
        record[name] = pick([...RECORDS, EXTRAS])[name];
      }
      if (oneIn(300)) record.reason = 'é'.repeat(32_640 + below(120));
      const text = oneIn(3) ? twist(random, record, EXTRAS) : spell(record);
      const kid = oneIn(5) ? pick(KEYS).kid : EVALUATOR_TYPES.includes(record.recordType) ? 'evaluator' : 'issuer';
      const head = `${pick(['new', 'stored'])} ${kid}\n`;
      if (oneIn(2)) return head + text;
      const statement = statementOf(text, kid);
      const sealed = seal(spell(statement), kid);
      const envelope = pick([
        () => spell(sealed),
        () => twist(random, sealed),
        () => spell(seal(twist(random, statement), kid)),
        () => spell(seal(mutate(random, spell(statement), JSON_WORDS), kid)),
        () => spell(seal(Buffer.from(spell({ ...statement, note: '\xff' }), pick(['latin1', 'utf8'])), kid)),
        () => spell({ ...sealed, payload: seal(twist(random, statement), kid).payload }),
        () => {
          const forged = seal(spell(statement), kid, pick(KEYS));
          return spell({ ...sealed, signatures: times(below(10), () => (oneIn(6) ? forged : sealed).signatures[0]) });
        },
      ])();
      return `${head}${text}\0${envelope}`;
    },
    check(input) {
      const [head, body] = splitHead(input);
      const [age, kid] = head.split(' ');
      const [text, given] = body.split('\0');
      const envelope = given === undefined ? seal(spell(statementOf(text, kid)), kid) : strictJson(given).value;
      const wanted = read(text, envelope, age === 'new');
      let record;
      try {
        record = verifyRecord(text, envelope, keys, age);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        assert.equal(error.code, 'record_invalid');
        assert.equal(typeof wanted, 'string', `refused: ${error.message}`);
        return `refused: ${wanted}`;
      }
      assert.notEqual(typeof wanted, 'string', `accepted, despite: ${wanted}`);
      assert.deepEqual({ ...record, subject: JSON.parse(record.subject) }, wanted);
      return `accepted: ${record.type}`;
    },
  };
}
