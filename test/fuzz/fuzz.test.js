import { mkdtempSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { Fuzzer, loadTarget, TARGETS } from './engine.js';
import { watch } from './watchdog.js';

const SEED = 20270102;
const FORMATS = ['aat', 'agent-delegation', 'oauth'];
const RUNS = {
  json: {
    count: 6000,
    accepted: ['canonical', 'exact, floats', 'digits kept', 'part contained', 'flaw contained'],
    refused: ['not JSON', 'duplicate_member', 'lone_surrogate', 'too_deep', 'too_many'],
  },
  jws: {
    count: 1500,
    accepted: ['Ed25519', 'ES256', 'PS256', 'RS256'],
    refused: ['parts', 'base64url', 'utf8', 'syntax', 'duplicate_member', 'too_deep', 'crit', 'alg', 'signature'],
  },
  claims: {
    count: 800,
    accepted: FORMATS,
    refused: FORMATS.flatMap((format) => [`${format}, malformed`, `${format}, holder_binding_failed`]),
  },
  dsse: {
    count: 1500,
    accepted: ['bootstrap', 'promotion', 'demotion', 'lapse', 'restart', 'revocation', 'ceiling', 'lift'],
    refused: ['envelope', 'statement', 'digest', 'signature', 'role', 'key state', 'record shape', 'record rules'],
  },
  instant: { count: 20_000, accepted: ['exact', 'exact, leap second'], refused: ['syntax', 'date', 'time', 'zone'] },
  decimal: {
    count: 6000,
    accepted: ['below the limit', 'at the limit', 'above the limit, by less than a double tells'],
    refused: ['syntax', 'exponent', 'too long', 'inexact limit'],
  },
};

const source = (name) =>
  loadTarget(name, new URL('../../src/', import.meta.url), (url) => import(url.replace(/(\/src\/.*)\.js$/, '$1.ts')));

function fuzz(target, seed, count) {
  const fuzzer = new Fuzzer(target, seed);
  while (fuzzer.tried < count) {
    const input = fuzzer.next();
    try {
      fuzzer.run(input);
    } catch (cause) {
      throw new Error(`a finding for the input ${JSON.stringify(input)}`, { cause });
    }
  }
  return fuzzer.outcomes;
}

test.each(TARGETS)('%s agrees with its oracle, on acceptances and on each main refusal', async (name) => {
  const { count, accepted, refused } = RUNS[name];
  const wanted = [...accepted.map((kind) => `accepted: ${kind}`), ...refused.map((kind) => `refused: ${kind}`)];
  const outcomes = fuzz(await source(name), SEED, count);
  expect(wanted.filter((outcome) => !outcomes[outcome])).toEqual([]);
});

test('the seed alone decides a run', async () => {
  const target = await source('jws');
  expect(fuzz(target, 1, 100)).toEqual(fuzz(target, 1, 100));
  expect(fuzz(target, 2, 100)).not.toEqual(fuzz(target, 1, 100));
});

test.each([
  ['hang', 'for (;;);', /^hang/],
  ['crash', 'throw new TypeError("planted");', /^TypeError: planted/],
])('the watchdog reports a %s with its input', async (_, body, finding) => {
  const folder = mkdtempSync(join(tmpdir(), 'warranto-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'encoding'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  writeFileSync(join(folder, 'encoding/time.js'), `export function parseInstant() { ${body} }`);
  const result = await watch({ name: 'instant', root: `${pathToFileURL(folder)}/`, seed: SEED, seconds: 1 }, 0.3);
  expect(result.finding).toMatch(finding);
  expect(result.input).toBe(new Fuzzer(await source('instant'), SEED).next());
});
