// The draft's first input: the call, exactly as presented.
import type { JsonObject } from '../../encoding/json.js';
import { JsonText } from '../../encoding/json-parser.js';
import { quote } from '../../encoding/text.js';
import { checkArguments } from '../arguments.js';
import { Fields } from '../constraints/fields.js';
import { unmetCondition } from '../constraints/unattended.js';
import { fail } from '../fault.js';
import type { Action, Policy } from '../policy.js';
import type { Principal } from './principal.js';

export interface PresentedCall {
  readonly capability: string;
  /** An object, or better its text from `jsonText`, which keeps digits and shows repeated keys. */
  readonly arguments: Readonly<Record<string, unknown>> | JsonText;
  readonly recipient: string;
  /** Only paths that end in exactly this principal count. */
  readonly principal?: Principal | undefined;
  /** Only paths from this domain count. */
  readonly domain?: string | undefined;
}

/** A call to a declared action, whose arguments mean one thing to every reader. */
export interface Call extends PresentedCall {
  readonly arguments: JsonObject;
  /** The arguments as they were sent, if they came as text. */
  readonly text: string | undefined;
  readonly action: Action;
  readonly fields: Fields;
  /** Every number in the arguments survives a trip through a double. */
  readonly exact: boolean;
  /** The first of the action's `unattended` conditions that the call does not meet. */
  readonly unmet: string | undefined;
}

export function checkCall(presented: PresentedCall, policy: Policy): Call {
  const { capability, recipient, principal, domain } = presented;
  if (!policy.recipients.has(recipient)) fail('call_invalid', `this verifier does not decide for ${quote(recipient)}`);
  const action =
    policy.actions.get(capability) ?? fail('call_invalid', `the capability ${quote(capability)} is not declared`);
  const { value, exact } = checkArguments(presented.arguments, policy.limits);
  const fields = new Fields(value, action.fields);
  // Reading a field is what refuses a key that differs from it only in case.
  if (action.material !== 'all') for (const name of action.material) fields.read(name);
  const unmet = unmetCondition(action.unattended, fields);
  const text = presented.arguments instanceof JsonText ? presented.arguments.text : undefined;
  return { capability, arguments: value, text, recipient, principal, domain, action, fields, exact, unmet };
}
