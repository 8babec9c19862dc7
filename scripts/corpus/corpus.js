// The whole corpus, as the text of each file by its path.
import { FORMATS } from './build.js';
import { cases as instant } from './evaluation-instant.js';
import { cases as inputs } from './explicit-inputs.js';
import { cases as paths } from './fail-closed-per-path.js';
import { cases as frozenCall } from './frozen-call.js';
import { cases as keys } from './issuer-and-evaluator-keys.js';
import { SEED } from './keys.js';
import { cases as principal } from './on-behalf-of-principal.js';
import { cases as entries } from './process-every-entry.js';
import { cases as records } from './role-separated-keys.js';
import { scenarios } from './scenarios.js';
import { cases as security } from './security.js';
import { serviceConfig, serviceSecrets } from './service.js';
import { statements } from './statements.js';

export const files = new Map();

function file(name, value) {
  if (files.has(name)) throw new Error(`${name} is made twice`);
  files.set(name, `${JSON.stringify(value, null, 1)}\n`);
  return name;
}

function listed({ name, statement, basis, reason, input, expected, twin }) {
  const { rule } = statements.find(({ id }) => id === statement);
  const id = `${rule}/${name}`;
  const used = input.steps
    ? Object.values(input.authorities).map(({ format }) => format)
    : [...input.paths.map((path) => path?.format), ...input.config.domains.flatMap(({ formats }) => formats)];
  const formats = FORMATS.filter((format) => used.includes(format));
  const kind = input.steps ? 'scenario' : 'case';
  return {
    id,
    kind,
    file: file(`${id}.json`, input),
    rule,
    statement,
    basis,
    formats,
    reason,
    expected,
    twin: twin && `${rule}/${twin}`,
  };
}

const all = [inputs, frozenCall, instant, principal, keys, entries, paths, records, security, scenarios].flat();

file('index.json', {
  version: 1,
  seed: SEED,
  draft: 'draft-jackson-wimse-evaluation',
  notice: 'The expected results are model-labelled. Every key and token in this corpus is public.',
  service: {
    config: file('service-config.json', serviceConfig),
    secrets: file('service-secrets.json', serviceSecrets),
  },
  statements,
  cases: all.map(listed),
});
