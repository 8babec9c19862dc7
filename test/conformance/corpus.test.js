import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { files } from '../../scripts/corpus/corpus.js';
import { compare } from '../../src/conformance/compare.js';
import { corpusFile, readCorpusFile, rulesOf } from '../../src/conformance/corpus.js';
import { scenario } from '../../src/conformance/steps.js';
import * as product from '../../src/index.js';
import { corpus, corpusText, results, scenarios, singles } from '../support/corpus.js';

const ids = (entries) => entries.map(({ id }) => id);
const isAllowed = ({ expected }) => expected.decision.join() === 'allow';

test('the files are those that the seed gives; `npm run corpus` rewrites them', () => {
  const found = readdirSync(corpusFile(''), { recursive: true }).map((name) => name.replaceAll('\\', '/'));
  expect(found.filter((name) => name.includes('.')).sort()).toEqual([...files.keys()].sort());
  expect([...files.keys()].filter((name) => corpusText(name) !== files.get(name))).toEqual([]);
});

test('no two cases are the same', () => {
  const last = new Map(corpus.cases.map(({ id, file }) => [files.get(file), id]));
  const repeated = corpus.cases.filter(({ id, file }) => last.get(files.get(file)) !== id);
  expect(repeated.map(({ id, file }) => `${id} = ${last.get(files.get(file))}`)).toEqual([]);
  expect(singles.length).toBeGreaterThanOrEqual(400);
  expect(scenarios.filter(({ rule }) => rule === 'consumption').length).toBeGreaterThanOrEqual(40);
});

test("a case holds only the contract's members, and a scenario only known steps", () => {
  const members = new Set(singles.flatMap(({ file }) => Object.keys(JSON.parse(files.get(file)))));
  expect([...members].sort()).toEqual(['call', 'config', 'inputs', 'instant', 'ledger', 'paths', 'request']);
  for (const { file } of scenarios) expect(() => readCorpusFile(file, scenario)).not.toThrow();
});

test('each case that is not allowed has a twin that is, and no selection by rule, basis or format parts them', () => {
  const lonely = singles.filter((entry) => {
    const twin = singles.find(({ id }) => id === entry.twin);
    const kept = twin?.rule === entry.rule && (entry.basis !== 'draft' || twin.basis === 'draft');
    return (
      !isAllowed(entry) && !(kept && isAllowed(twin) && twin.formats.every((name) => entry.formats.includes(name)))
    );
  });
  expect(ids(lonely)).toEqual([]);
});

test('each statement has cases, and each requirement has ones that the draft demands or a reason why not', () => {
  const untested = corpus.statements.filter(({ id, level, untestable }) => {
    const counts = ({ statement, basis }) => statement === id && (basis === 'draft' || level === 'stated');
    return !untestable && !corpus.cases.some(counts);
  });
  expect(ids(untested)).toEqual([]);
});

test('tokens are signed with all four algorithms in cases that are allowed', () => {
  const tokens = singles
    .filter(isAllowed)
    .flatMap(({ file }) => JSON.parse(files.get(file)).paths.flatMap((path) => path?.tokens ?? []));
  const headers = tokens.map((token) => Buffer.from(token.split('.')[0], 'base64url').toString()).join();
  for (const alg of ['Ed25519', 'ES256', 'PS256', 'RS256']) expect(headers).toContain(`"alg":"${alg}"`);
});

// The third sight of a chain is the first that the cache answers whole.
test.each(rulesOf(corpus).filter((name) => singles.some(({ rule }) => rule === name)))(
  'Warranto passes %s, cold and warm',
  (name) => {
    const diverged = singles.flatMap((entry) => {
      if (entry.rule !== name) return [];
      const [cold, ...warm] = results(product, entry, 3);
      for (const result of warm) expect(result, entry.id).toEqual(cold);
      const divergence = compare(entry.expected, cold);
      return divergence
        ? { id: entry.id, ...divergence, reasons: cold.paths?.map(({ reason }) => reason?.message) }
        : [];
    });
    expect(diverged).toEqual([]);
  },
);
