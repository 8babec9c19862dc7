import { checkArguments } from '../arguments.js';
import { sameJson } from '../../encoding/json.js';
import { attempt, Fault } from '../fault.js';
import type { PresentedCall } from '../inputs/call.js';
import { DEFAULT_LIMITS } from '../limits.js';
import type { FrozenCall } from './frozen-call.js';

/** At a gate, the tool that releases a hold by its id. No action may have this name. */
export const RELEASE_CAPABILITY = 'warranto_release';

/** A candidate that names the instance in place of its call, so that an aat proof can cover a release by id. */
export function releaseCall(id: string, recipient: string): PresentedCall {
  return { capability: RELEASE_CAPABILITY, arguments: { id }, recipient };
}

export function namesInstance({ capability, arguments: given, recipient }: PresentedCall, frozen: FrozenCall): boolean {
  if (capability !== RELEASE_CAPABILITY || recipient !== frozen.recipient) return false;
  const read = attempt(() => checkArguments(given, DEFAULT_LIMITS).value);
  return !(read instanceof Fault) && sameJson(read, { id: frozen.instance });
}

export function unknownInstance(): Fault {
  return new Fault('unknown_instance', 'there is no such instance');
}
