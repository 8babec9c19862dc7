// Files as editors save them, and as people paste them.
import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/files/config-file.js';
import { readKey } from '../../src/files/key-file.js';
import { parseLedger } from '../../src/files/ledger-file.js';
import { parsePath } from '../../src/files/path-file.js';
import { parseJsonSource, readSource } from '../../src/files/source.js';
import { parseYamlSource } from '../../src/files/yaml.js';

const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), 'utf8');
const [CONFIG, CASE] = [example('warranto.yaml'), JSON.parse(example('payment.json'))];
const { publicKey } = generateKeyPairSync('ed25519');
const top = mkdtempSync(join(tmpdir(), 'warranto-files-'));
afterAll(() => rmSync(top, { recursive: true }));

function saved(name, text) {
  writeFileSync(join(top, name), text);
  return join(top, name);
}

const config = (file) => loadConfig(file).engine.config;
const path = (file) => parsePath(readSource(file), CASE.paths[0].format);
const pem = (file) => config(saved('pem.yaml', CONFIG.replace(/jwk: .*/, `file: ${JSON.stringify(file)}`)));
const commented = (value) => `// A note\n${JSON.stringify(value, null, 2)}\n`;

describe.each([
  ['config.yaml', CONFIG, config],
  ['config.json', commented(CASE.config), config],
  ['case.json', commented(CASE), (file) => parseJsonSource(readSource(file))],
  ['ledger.jsonl', CASE.ledger.map((entry) => JSON.stringify(entry)).join('\n'), (f) => parseLedger(readSource(f))],
  ['key.jwk', commented(publicKey.export({ format: 'jwk' })), readKey],
  ['key.pem', publicKey.export({ type: 'spki', format: 'pem' }), pem],
  ['path.json', commented(CASE.paths[0]), path],
  ['tokens.txt', CASE.paths[0].tokens.join('\n'), path],
])('%s', (name, text, read) => {
  test.each(['\r', '\r\n'])('is the same with lines that end in %j', (end) => {
    expect(read(saved(name, text.replaceAll('\n', end)))).toEqual(read(saved(name, text)));
  });

  test('is refused in a Markdown fence, which is named', () => {
    expect(() => read(saved(name, `\`\`\`text\n${text}\n\`\`\`\n`))).toThrow(`${name}: it is in a Markdown code fence`);
  });
});

test('a comment that ends in a lone CR does not swallow the next setting', () => {
  const text = CONFIG.replace('\n    selfApproval', '\r    selfApproval');
  expect(text).toMatch(/#.*\r {4}selfApproval: false/);
  expect(config(saved('mixed.yaml', text)).actions['payments.transfer'].selfApproval).toBe(false);
});

test.each([
  ['after a key', 'a:\n  - b:\u00a0c\n    d: e\n', '2:7'],
  ['as indentation', 'a:\n\u00a0\u00a0b: c\n', '2:1'],
  ['after a dash', 'a:\n  -\u00a0b\n', '2:4'],
  ['in a list', 'a: [b,\u00a0c]\n', '1:7'],
])('a no-break space %s is pointed at', (_where, text, at) => {
  expect(() => parseYamlSource({ name: 'a.yaml', text })).toThrow(`a.yaml:${at}: this is a no-break space`);
});

test("a no-break space stays in a comment, in quotes, between words, and in an API's description", () => {
  const text = '#\u00a0note\na: "\u00a0b"\nc: d\u00a0e\n';
  expect(parseYamlSource({ name: 'a.yaml', text })).toEqual({ a: '\u00a0b', c: 'd\u00a0e' });
  expect(parseYamlSource({ name: 'a.yaml', text: 'a: b:\u00a0c' }, { exactNumbers: false })).toEqual({
    a: 'b:\u00a0c',
  });
});
