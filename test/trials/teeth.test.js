// Warranto with each fault that the draft names must fail the kit, under the right rule.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Cast } from '../../src/conformance/cast.js';
import { compare } from '../../src/conformance/compare.js';
import { readCorpusFile, rulesOf } from '../../src/conformance/corpus.js';
import { playScenario } from '../../src/conformance/scenario.js';
import { Server } from '../../src/conformance/server.js';
import { scenario } from '../../src/conformance/steps.js';
import { corpus, corpusText, results, scenarios, singles } from '../support/corpus.js';
import { faulty } from '../support/faulty.js';
import { tempFolder } from '../support/stores.js';

/** Puts a function of our own in the place of one of the product's, which stays as `real`. */
const instead = (file, name, rest) => [file, `function ${name}(`, `function ${name}${rest}\nfunction real(`];

const PATHS = 'core/rules/fail-closed-per-path.ts';
const FAULTS = {
  'Dropping an entry': {
    rules: ['process-every-entry'],
    patches: [['core/rules/process-every-entry.ts', 'details.map(', 'details.filter((one) => typeOf(one?.type)).map(']],
  },
  'Taking "now" from the records': {
    // A lapse that nobody recorded is also what ends the grants derived from it.
    rules: ['evaluation-instant', 'fail-closed-per-path'],
    patches: [['core/grants/path-level.ts', 'standingAt(instant', 'standingAt(history.records.at(-1).ts']],
  },
  'One path poisoning another': {
    rules: ['fail-closed-per-path'],
    patches: [
      instead(PATHS, 'choosePath', '(all) { return real(all.some((one) => one instanceof Fault) ? [] : all); }'),
    ],
  },
  'Consuming by id': {
    rules: ['consumption'],
    patches: [
      instead(
        'verifier/jobs/append.ts',
        'appending',
        `(deployment, entries, ...rest) {
        const job = real(deployment, entries, ...rest);
        return {
          ...job,
          async run(batch) {
            for (const id of entries[0].record.match(/[\\w-]{16,}/g) ?? []) {
              const cited = await citedInstance(batch, id);
              if (cited) await burn(batch.db, cited, { ...cited, state: 'rejected', due: null }, batch.instant);
            }
            return job.run(batch);
          },
        };
      }
      import { currentInstance as citedInstance } from './instances.js';
      import { updateInstance as burn } from '../../store/instances.js';`,
      ),
    ],
  },
  'Matching on the agent alone': {
    rules: ['on-behalf-of-principal'],
    patches: [
      instead('core/inputs/principal.ts', 'samePrincipal', '(a, b) { return a.agentId === b.agentId; }'),
      instead('core/grants/subjects.ts', 'grantPrefix', '({ agentId }) { return real({ agentId }); }'),
    ],
  },
  "Accepting either role's key": {
    rules: ['role-separated-keys'],
    patches: [
      instead(
        'core/rules/role-separated-keys.ts',
        'verifyRecord',
        `(text, envelope, keys, ...rest) {
        const role = SIGNER[parseRecord(text).type];
        return real(text, envelope, keys.map((key) => ({ ...key, role })), ...rest); }`,
      ),
    ],
  },
  'Refusing everything': {
    rules: rulesOf(corpus),
    patches: [instead(PATHS, 'choosePath', '() { return real([]); }')],
  },
  'Allowing everything': {
    rules: rulesOf(corpus),
    patches: [
      instead(
        'evaluator/evaluator.ts',
        'createEvaluator',
        `() {
        return { evaluate: ({ paths }) => ({ decision: 'allow', paths: paths.map(() => ({ valid: true })) }) }; }`,
      ),
      instead(
        'service/http.ts',
        'send',
        `(reply, status, body, ...rest) {
        return body.decision ? real(reply, 200, { decision: 'allow' }) : real(reply, status, body, ...rest); }`,
      ),
    ],
  },
};

async function serving({ openVerifier, createService, createLog, Metrics }) {
  const config = {
    ...JSON.parse(corpusText(corpus.service.config)),
    store: `sqlite:${join(tempFolder(), 'store.db')}`,
  };
  const log = createLog('silent');
  const verifier = await openVerifier({ config, log });
  const app = createService(verifier, new Metrics(verifier), log);
  onTestFinished(() => app.close().then(() => verifier.close()));
  return new Server(await app.listen({ host: '127.0.0.1', port: 0 }), new Cast(corpus), 60);
}

/** The cases that a build fails, of those that are `wanted`. */
async function failures(patches, wanted) {
  const product = await faulty(patches);
  const server = await serving(product);
  const judged = singles.filter(wanted).map((entry) => [entry, compare(entry.expected, results(product, entry)[0])]);
  const play = async (entry) => [entry, await playScenario(server, readCorpusFile(entry.file, scenario))];
  judged.push(...(await Promise.all(scenarios.filter(wanted).map(play))));
  return judged.flatMap(([entry, divergence]) => (divergence ? { ...entry, ...divergence } : []));
}

test('with no fault, the same build passes every scenario', { timeout: 180_000 }, async () => {
  expect(await failures([], ({ kind }) => kind === 'scenario')).toEqual([]);
});

test.each(Object.entries(FAULTS))(
  "%s fails the draft's cases, as the manual says",
  { timeout: 180_000 },
  async (name, { rules, patches }) => {
    const failed = await failures(patches, ({ basis }) => basis === 'draft');
    const counts = rulesOf(corpus)
      .map((rule) => [rule, failed.filter((entry) => entry.rule === rule).length])
      .filter(([, count]) => count > 0);
    expect(counts.map(([rule]) => rule)).toEqual(rules);

    const where = rules.length > 2 ? 'Every rule' : counts.map(([rule, count]) => `\`${rule}\` (${count})`).join(', ');
    const manual = readFileSync(new URL('../../docs/conformance-kit.md', import.meta.url), 'utf8').split('\n');
    expect(manual.find((line) => line.startsWith(`| ${name} |`))).toBe(`| ${name} | ${failed.length} | ${where} |`);
  },
);

test.each([
  [[PATHS, 'no such text', ''], /0 times/],
  [['core/no-such-file.ts', 'text', ''], /has no core\/no-such-file/],
])('a patch that does not apply is an error', async (patch, message) => {
  await expect(faulty([patch])).rejects.toThrow(message);
});
