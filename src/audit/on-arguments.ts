import type { FaultCode } from '../core/fault.js';

/** How a path whose tokens are good can fail on a call's arguments. */
export const ON_ARGUMENTS: readonly FaultCode[] = [
  'ceiling_exceeded',
  'budget_exceeded',
  'forbidden_by_entry',
  'call_invalid',
];
