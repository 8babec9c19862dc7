// The names that gates and agents agree on. All are our own.
export const PATHS_META = 'warranto/paths';
export const DECISION_META = 'warranto/decision';
export const IDEMPOTENCY_META = 'warranto/idempotencyKey';

export const PATHS_HEADER = 'warranto-paths';
export const DECISION_HEADER = 'warranto-decision';
export const HOLD_HEADER = 'warranto-hold';
export const OUTCOME_HEADER = 'warranto-outcome';
/** A body of `{paths, body}`, for paths that no header could hold. */
export const ENVELOPE_TYPE = 'application/vnd.warranto+json';

/**
 * The MCP methods besides `tools/call` that a gate passes on, each only if it is declared as an action, and the
 * parameters that it understands. Any other could mean something to the server that nobody judged.
 */
export const JUDGED_PARAMETERS: Readonly<Record<string, readonly string[]>> = {
  'resources/list': ['cursor'],
  'resources/templates/list': ['cursor'],
  'resources/read': ['uri'],
  'prompts/list': ['cursor'],
  'prompts/get': ['name', 'arguments'],
  'completion/complete': ['ref', 'argument', 'context'],
};
export const JUDGED_METHODS: readonly string[] = Object.keys(JUDGED_PARAMETERS);

export function releasePath(id: string): string {
  return `/v1/holds/${encodeURIComponent(id)}/release`;
}

/** The id of the hold, if this is the path of a release. */
export function releasedBy(path: string): string | undefined {
  return /^\/v1\/holds\/([0-9a-f]{32})\/release$/.exec(path)?.[1];
}
