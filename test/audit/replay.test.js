import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { replay } from '../../src/audit/replay.js';
import { parseJson } from '../../src/encoding/json-parser.js';
import { FROM_THE_AGENT } from '../../src/evaluator/shapes.js';
import { openVerifier } from '../../src/verifier/index.js';
import { decoded, evaluated, logging, opened } from '../support/log.js';
import { bootstrap, budgeted, step } from '../support/scenes.js';
import { newStore } from '../support/stores.js';
import { auditRecords, UNATTENDED } from '../support/traffic.js';
import { at, delegation, keys, NOW, proof, record, REQUEST } from '../support/world.js';

const read = (name) => readFileSync(new URL(`../../conformance/${name}.json`, import.meta.url), 'utf8');
const FORMATS = ['oauth', 'aat', 'agent-delegation'];
// Each case opens a store, so one format stands for all in each rule. A store fetches its own status lists.
const { cases } = JSON.parse(read('index'));
const rules = [...new Set(cases.map(({ rule }) => rule))];
const usable = cases
  .filter(({ kind, rule, formats }) => kind === 'case' && formats.includes(FORMATS[rules.indexOf(rule) % 3]))
  .filter(({ id, expected }) => !expected.decision.includes('unusable') && !id.includes('-status/'))
  .map(({ id, expected }) => [id, expected]);
const QUIET = { info() {}, warn() {}, error() {} };
const BEARER = { format: 'oauth', hops: [{ claims: { cnf: undefined } }] };

test.each(usable)('the corpus case %s is reproduced, and so is its export', async (id, label) => {
  const { config, ledger = [], instant, inputs, ...presented } = parseJson(read(id), undefined, FROM_THE_AGENT).value;
  const store = await newStore();
  let now = new Date('2200-01-01');
  const verifier = await openVerifier({ config: { ...config, store: store.url }, clock: () => now, log: QUIET });
  onTestFinished(() => verifier.close());
  // The store turns a bad record away, and has its own fetched inputs, so there the label may not apply.
  let asLabelled = inputs === undefined;
  for (const { domain, record: text, envelope } of ledger)
    asLabelled = (await verifier.append([{ domain, record: text, envelope }])).appended && asLabelled;
  now = new Date(instant);
  const { decision } = await verifier.submit(presented);
  if (asLabelled) expect([label.decision].flat()).toContain(decision);

  const made = await replay((await opened(store)).db, (await auditRecords(store)).at(-1), {});
  expect(made).toMatchObject({ decision, differences: [], caseDecision: decision });
  expect(evaluated(made.case)).toBe(decision);
});

test('a decision is reproduced after the configuration, the ledger and the time have changed', async () => {
  const { verifier, submit, store, clock } = await logging();
  const hops = [{ claims: { jti: 'root' } }, {}];
  const answers = [await submit({ amount: 1 }, { hops })];
  for (const entry of [
    bootstrap('on-loop'),
    step('demotion', 'on-loop', 'in-loop', -30),
    record('revocation', { tokenId: 'root', ts: at(-20) }),
  ]) {
    expect((await verifier.append([entry])).appended).toBe(true);
    answers.push(await submit({ amount: answers.length + 1 }, { hops }));
  }
  expect(answers.map(({ decision }) => decision)).toEqual(['hold', 'allow', 'refuse', 'refuse']);

  clock.now += 86_400;
  const others = { keys: [{ role: 'issuer', identity: 'new', jwk: keys.stranger.publicKey }], baseline: {} };
  const { reproduces } = await logging({ store, clock, domain: others, actions: { other: {} } });
  const causes = [];
  for (const answer of answers) {
    const made = await reproduces(answer);
    expect(evaluated(made.case)).toBe(answer.decision);
    causes.push(made.paths[0].reason?.code);
  }
  expect(causes).toEqual([undefined, undefined, 'derived_grant_ended', 'revoked']);
});

test('spent proofs and budgets are replayed as they stood, also within one transaction', async () => {
  const { verifier, ask, reproduces } = await logging(UNATTENDED);
  const paying = (amount) => ask({ amount }, { hops: [budgeted('purse', 'max_lifetime', 100)] });
  const first = paying(60);
  const answers = await Promise.all(
    [first, first, paying(41), paying(40), paying(1)].map((request) => verifier.submit(request)),
  );
  const causes = [];
  for (const answer of answers) {
    const made = await reproduces(answer);
    expect(evaluated(made.case)).toBe(answer.decision);
    causes.push(made.paths[0].reason?.code);
  }
  expect(causes).toEqual([undefined, 'proof_spent', 'budget_exceeded', undefined, 'budget_exceeded']);
});

test('a bearer token is replayed without its signature, and a forged one stays refused', async () => {
  const { verifier, ask, reproduces } = await logging({ domain: { ...UNATTENDED.domain, bearer: true } });
  for (const [decision, hop] of [
    ['allow', {}],
    ['refuse', { claims: { cnf: undefined, exp: NOW - 1 } }],
    ['refuse', { claims: { cnf: undefined, scope: 'crm.read' } }],
    ['refuse', { signer: keys.stranger }],
    ['refuse', { claims: { cnf: undefined, iss: 'https://unknown.example' } }],
  ]) {
    const request = ask(undefined, { ...BEARER, hops: [{ ...BEARER.hops[0], ...hop }] });
    delete request.paths[0].proof;
    const answer = await verifier.submit(request);
    expect(answer.decision).toBe(decision);
    const made = await reproduces(answer);
    expect(made.gaps).toEqual([expect.stringContaining('signature')]);
    expect(evaluated(made.case)).toBe(decision);
  }
});

test('junk is reproduced as a refusal, and beside a good path changes nothing', async () => {
  const { verifier, ask, reproduces } = await logging(UNATTENDED);
  const junk = [null, 'text', {}, { format: 'aat', tokens: ['x'.repeat(50_000)] }, { format: '\0', tokens: ['a.b.c'] }];
  const { call, paths, request } = ask();
  for (const [decision, changed] of [
    ['refuse', { paths: junk }],
    ['refuse', { paths: [] }],
    ['refuse', { paths: 'none' }],
    ['refuse', { paths: Array(17).fill(paths[0]) }],
    ['refuse', { call: { ...call, capability: 'x'.repeat(5000) } }],
    ['refuse', { call: { ...call, arguments: { amount: 1, text: 'x'.repeat(2 ** 20) } } }],
    ['refuse', { paths: [{ ...paths[0], proof: 'junk' }] }],
    ['allow', { paths: [...junk, ...paths] }],
  ]) {
    const answer = await verifier.submit({ call, paths, request, ...changed });
    expect(answer.decision).toBe(decision);
    expect(evaluated((await reproduces(answer)).case)).toBe(decision);
  }
});

test("a decision is reproduced without what a URL's query or password held", async () => {
  const { verifier, ask, reproduces } = await logging(UNATTENDED);
  const [plain, login] = [REQUEST.url, REQUEST.url.replace('//', '//agent:secret@')];
  for (const [decision, url, htu] of [
    ['allow', `${plain}?secret`, plain],
    ['allow', plain, `${plain}?secret`],
    ['allow', login, login],
    ['refuse', login, plain],
    ['refuse', plain, login],
    ['refuse', '/mcp?secret', plain],
  ]) {
    const {
      call,
      paths: [path],
    } = ask();
    const paths = [{ ...path, proof: proof(path.format, path.tokens, { claims: { htu } }) }];
    const answer = await verifier.submit({ call, paths, request: { ...REQUEST, url } });
    expect(answer.decision, `${htu} for ${url}`).toBe(decision);
    expect(decoded(JSON.stringify((await reproduces(answer)).case))).not.toContain('secret');
  }
});

test.each(['agent-delegation', 'aat', 'oauth'])('every answer to a release under %s is reproduced', async (format) => {
  const { verifier, submit, release, ask, dispose, reproduces, audit, store, clock } = await logging({
    action: { redact: ['iban'], holdFor: 100 },
    limits: { openHolds: 3 },
  });
  const [args, under] = [{ amount: 5, iban: 'DE02' }, { format }];
  const answers = [];
  const expecting = async (decision, asked) => {
    answers.push(await asked);
    expect(answers.at(-1).decision, JSON.stringify(await audit(answers.at(-1).reference))).toBe(decision);
    return answers.at(-1).id;
  };
  const id = await expecting('hold', submit(args, under));
  const late = await expecting('hold', submit({ amount: 6 }, under));
  const touched = await expecting('hold', submit({ amount: 7 }, under));
  await expecting('hold', submit(args, under));
  await expecting('refuse', submit({ amount: 8 }, under));
  await expecting('hold', release(id, args, under));
  await dispose('approve', id);
  await expecting('refuse', release('unknown', args, under));
  await expecting('refuse', release(id, { ...args, iban: 'FR76' }, under));
  await expecting('refuse', release(id, args, { format, hops: [{ claims: { sub: 'bob' } }] }));
  await expecting('refuse', verifier.release(id, ask(args, under), { identity: 'other', recipients: [] }));
  await expecting('allow', verifier.release(id, { ...ask(args, under), call: undefined }));
  await expecting('closed', release(id, args, under));

  await dispose('approve', touched);
  const without = await logging({ store, clock, approvers: [] });
  await expecting('refuse', without.release(touched, { amount: 7 }, under));
  await verifier.append([record('ceiling', { user: 'alice', level: 'in-loop', ts: at(0) })]);
  await expecting('refuse', release(touched, { amount: 7 }, under));
  clock.now += 101;
  await expecting('closed', release(late, { amount: 6 }, under));
  for (const answer of answers) await reproduces(answer);
});

test('`replay` exits 0 when it reproduces, 1 when it does not, and 2 when it cannot try', async () => {
  const { submit, run, cwd, store } = await logging(UNATTENDED);
  const [allowed, refused] = [await submit(), await submit({ amount: 101 })];
  const said = (exit, stream, text) => ({ exit, [stream]: expect.stringContaining(text) });
  expect(await run(['replay', refused.reference])).toMatchObject(said(0, 'stdout', 'Reproduced: refuse'));
  writeFileSync(join(cwd, 'case.json'), (await run(['replay', allowed.reference, '--export'])).stdout);
  expect(await run(['evaluate', 'case.json'])).toMatchObject(said(0, 'stdout', 'ALLOW'));

  const [loaded] = await auditRecords(store);
  expect(await run(['replay', loaded.reference])).toMatchObject(said(2, 'stderr', 'only a call or a release'));
  expect(await run(['replay', 'unknown'])).toMatchObject(said(2, 'stderr', 'no record "unknown"'));
  await store.sql("update audit set body = replace(body, ':101', ':100')");
  expect(await run(['replay', refused.reference])).toMatchObject(said(1, 'stderr', 'was refuse, and is now allow'));
  await store.sql("update inputs set json = replace(json, 'on-loop', 'in-loop')");
  expect(await run(['replay', allowed.reference])).toMatchObject(said(2, 'stderr', 'has been altered'));
});

test.each([
  ['allow', { amount: 5 }],
  ['hold', { amount: 50 }],
  ['refuse', { amount: 101 }],
])('%s is reproduced where the field that decided it is redacted', async (decision, args) => {
  const action = { redact: ['amount'], unattended: [{ key: 'amount', max: 10 }] };
  const { submit, reproduces } = await logging({ ...UNATTENDED, action });
  const answer = await submit(args);
  expect(answer.decision).toBe(decision);
  expect((await reproduces(answer)).gaps).toEqual([expect.stringContaining('taken as recorded')]);
});

test("a release under another capability keeps none of the frozen call's secrets", async () => {
  const { submit, release, audit } = await logging({ action: { redact: ['iban'] } });
  const args = { amount: 5, iban: 'SECRET' };
  const { id } = await submit(args);
  for (const asked of [id, 'unknown']) {
    const hops = [{ entry: delegation([], ['crm.read']) }];
    const answer = await release(asked, args, { capability: 'crm.read', hops });
    expect(answer.decision).toBe('refuse');
    expect(decoded(JSON.stringify(await audit(answer.reference)))).not.toContain('SECRET');
  }
});
