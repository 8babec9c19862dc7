// The public vectors of CAID -02. Without them this file fails to load, so that they cannot be skipped unnoticed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { actionTypeSchema } from '../../src/caid/action-type.js';
import { computeCaid } from '../../src/caid/identifier.js';
import { parseCaid, verifyCaid } from '../support/caid.js';
import { compareMapped, mapAction, profileHash } from '../../src/caid/mapping.js';
import { parsePointer, resolve } from '../../src/encoding/pointer.js';

const root = process.env.WARRANTO_VECTORS ?? '../shared/vectors';
const read = (file) => JSON.parse(readFileSync(join(root, 'caid', file), 'utf8'));
const byId = (vectors) => vectors.map((vector) => [vector.id, vector]);

describe('core', () => {
  const { vectors } = read('conformance/vectors.json');
  const run = ({ kind, input, definitions }) =>
    ({
      compute: () => computeCaid(input.object, input.suite, definitions),
      verify: () => verifyCaid(input.object, input.caid, definitions),
      parse: () => parseCaid(input.caid),
    })[kind]();
  const caidOf = (id) => run(vectors.find((vector) => vector.id === id)).caid;

  test('has 48 vectors', () => expect(vectors).toHaveLength(48));

  test.each(byId(vectors))('%s', (id, vector) => {
    expect(run(vector)).toStrictEqual(vector.expect);
    const { same_caid_as: same, different_caid_from: different } = vector.relation ?? {};
    if (same) expect(caidOf(id)).toBe(caidOf(same));
    if (different) expect(caidOf(id)).not.toBe(caidOf(different));
  });
});

function mutate(target, { op, path, value }) {
  const steps = parsePointer(path);
  const parent = resolve(target, steps.slice(0, -1));
  const last = steps.at(-1);
  if (op === 'set') parent[last] = value;
  else if (op !== 'delete') throw new Error(`unknown mutation ${op}`);
  else if (Array.isArray(parent)) parent.splice(Number(last), 1);
  else delete parent[last];
}

describe.each([
  ['conformance/mapping-vectors.json', 23],
  ['interop/mapping-vectors.json', 100],
])('%s', (file, count) => {
  const { suite, definitions, profiles, sources, vectors } = read(file);

  function mapSide(vector, side) {
    const given = vector[side];
    const source = structuredClone(sources[given.source]);
    const profile = structuredClone(profiles[given.profile]);
    const descriptor = structuredClone(profile.source_format);
    let pin = given.pin === 'profile' ? profileHash(profile) : given.pin;
    for (const mutation of vector.mutations ?? []) {
      if (mutation.side === side) mutate({ source, profile, source_descriptor: descriptor }[mutation.target], mutation);
    }
    if (vector.repin_after_mutation?.includes(side)) pin = profileHash(profile);
    const nativeVerified = given.native_verified !== false;
    return mapAction({ source, profile, descriptor, pin, nativeVerified, definitions, suite });
  }

  test(`has ${count} vectors`, () => expect(vectors).toHaveLength(count));

  test.each(byId(vectors))('%s', (_, vector) => {
    const { verdict, reasons } = compareMapped(mapSide(vector, 'left'), mapSide(vector, 'right'));
    expect(verdict).toBe(vector.expect.verdict);
    if (vector.expect.reason_contains) expect(reasons).toContain(vector.expect.reason_contains);
    else expect(reasons).toEqual(vector.expect.reasons ?? []);
  });

  test('the schema accepts its definitions', () => {
    expect(actionTypeSchema.array().parse(definitions)).toEqual(definitions);
  });
});

test('the schema accepts all 52 registered types', () => {
  expect(actionTypeSchema.array().parse(read('registry/action-types.json').types)).toHaveLength(52);
});
