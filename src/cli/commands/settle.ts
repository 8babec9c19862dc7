import { Declined } from '../declined.js';
import { standing } from '../hold-lines.js';
import { print } from '../terminal.js';
import { operator, type StoreOptions, withVerifier } from '../with-verifier.js';

export async function settle(
  id: string,
  outcome: 'executed' | 'failed',
  options: StoreOptions & { note?: string },
): Promise<void> {
  const result = await withVerifier(options, (verifier) => verifier.settle(id, outcome, operator(), options.note));
  if (!result.recorded) throw new Declined(`only an indeterminate outcome can be settled: ${result.reason.message}`);
  print([[['green', '✓'], ` The hold is ${standing(result)}.`]]);
}
