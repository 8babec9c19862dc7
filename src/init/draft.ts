// Actions, drafted from what a server says of itself. Its words are only ever comments.
import { RELEASE_CAPABILITY } from '../core/approvals/by-id.js';
import { visible } from '../encoding/text.js';
import { isActionScope } from '../formats/agent-delegation/scopes.js';
import { JUDGED_METHODS } from '../wire/names.js';
import type { RefusingRoute, Route } from '../wire/routes.js';

export interface DraftAction {
  readonly capability: string;
  /** Where the capability's own name cannot be a scope. */
  readonly scope: string | undefined;
  readonly about: string | undefined;
  readonly seemsReadOnly: boolean;
  readonly fields: readonly (readonly [name: string, pin: { at?: string; type?: string }])[];
  readonly route?: Route;
}

export interface Draft {
  /** What an MCP client is to call the server. */
  readonly name?: string;
  readonly actions: readonly DraftAction[];
  /** What was left out, and why. */
  readonly skipped: readonly string[];
  /** For the operations that were left out, which a wider route might otherwise let through. */
  readonly refusals?: readonly RefusingRoute[];
}

/** YAML allows a key 1024 characters, escapes included. */
export const isWritable = (name: string): boolean =>
  name.isWellFormed() && visible(JSON.stringify(name)).length <= 1000;

export function faultOfName(capability: string, taken: ReadonlySet<string>): string | undefined {
  if (!isWritable(capability)) return 'its name is too long, or is not text';
  if (taken.has(capability)) return 'its name is used twice';
  return [RELEASE_CAPABILITY, '__proto__', ...JUDGED_METHODS].includes(capability) ? 'its name is reserved' : undefined;
}

export function scopeFor(capability: string): string | undefined {
  // A name with a percent sign is encoded too, or it could be another action's scope.
  return isActionScope(capability) && !capability.includes('%')
    ? undefined
    : encodeURIComponent(capability).replaceAll('*', '%2A');
}
