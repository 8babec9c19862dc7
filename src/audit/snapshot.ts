import { compilePolicy } from '../config/compile.js';
import { checked, InputError } from '../config/input-error.js';
import { type CheckedConfig, configSchema } from '../config/schema.js';
import type { Policy } from '../core/policy.js';
import { sha256 } from '../crypto/hash.js';
import { readInputs } from '../store/audit.js';
import type { Db } from '../store/tables.js';
import { digestsIn, type Kept } from './kept.js';
import type { AuditRecord } from './record.js';
import type { KeySet } from '../config/key-sets.js';

/** The text of a stored input, or nothing if it is not what its digest says. */
export function intact(digest: string, text: string | undefined): string | undefined {
  return text !== undefined && sha256(text, 'hex') === digest ? text : undefined;
}

export function digestsOf({ config, inputs }: AuditRecord): string[] {
  return [...(config === undefined ? [] : [config]), ...digestsIn(inputs)];
}

/** Fetches what a record refers to, and returns a reader of it. */
export async function textsOf(db: Db, record: AuditRecord): Promise<(kept: Kept) => string> {
  const stored = await readInputs(db, digestsOf(record));
  return (kept) => {
    const text = typeof kept === 'string' ? kept : intact(kept.sha256, stored.get(kept.sha256));
    if (text === undefined)
      throw new InputError('an input of this record is missing or has been altered; run `warranto audit verify`');
    return text;
  };
}

/** All of a configuration that a decision depends on, and nothing that could be a secret, such as the store's address. */
export function decisivePart({ recipients, clock, domains, actions, approvers, limits }: CheckedConfig): object {
  return { recipients, clock, domains, actions, approvers, limits };
}

export function readSnapshot(text: string): { config: CheckedConfig; keySets: KeySet[] } {
  const { config, keySets } = JSON.parse(text) as { config: unknown; keySets: KeySet[] };
  return { config: checked(configSchema, config), keySets };
}

/** For reading a record, which needs none of the user's own formats, and no published key. */
export function snapshotPolicy(text: string): Policy {
  const { config } = readSnapshot(text);
  return compilePolicy(
    config,
    config.domains.flatMap(({ formats }) => formats),
  );
}
