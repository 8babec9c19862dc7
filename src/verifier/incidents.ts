// A responder who is told "stopped" must be able to rely on it.
import { InputError } from '../config/input-error.js';
import { parseRecord } from '../core/grants/record.js';
import type { Policy } from '../core/policy.js';
import { quote } from '../encoding/text.js';

/** The class that a ceiling names, if no action has it. */
export function undeclaredClass(text: string, { actions }: Policy): string | undefined {
  const record = parseRecord(text);
  if (record.type !== 'ceiling') return undefined;
  return [...actions.values()].some((action) => action.class === record.actionClass) ? undefined : record.actionClass;
}

/** Refuses a record that would be accepted and yet stop nothing. `meant` is the domain of the token that it is about. */
export function checkAim(text: string, domain: string, meant: string | undefined, policy: Policy): void {
  if (meant !== undefined && meant !== domain)
    throw new InputError(
      `nothing was changed: the token is from ${quote(meant)}, and the key signs for ${quote(domain)}`,
    );
  const name = undeclaredClass(text, policy);
  if (name !== undefined) throw new InputError(`nothing was changed: no action has the class ${quote(name)}`);
}
