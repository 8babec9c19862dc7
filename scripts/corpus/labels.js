// How a case gets its expected result. Each is written down from the draft or the design, and never computed.
export const [DRAFT, OURS] = ['draft', 'warranto'];

export const ALLOW = { decision: ['allow'] };
export const HOLD = { decision: ['hold'] };
export const REFUSE = { decision: ['refuse'] };
export const UNAVAILABLE = { decision: ['unavailable'] };
export const UNUSABLE = { decision: ['unusable'] };
/** The draft says that the authority is gone, and not whether a human may still be asked. */
export const NOT_UNATTENDED = { decision: ['hold', 'refuse'] };
/** The draft says to fail closed, and not at which stage. */
export const FAILS_CLOSED = { decision: ['refuse', 'unavailable', 'unusable'] };
export const NOT_ALLOWED = { decision: ['hold', ...FAILS_CLOSED.decision] };

export const allowAt = (level) => ({ ...ALLOW, level });
export const withPaths = (expected, ...paths) => ({ ...expected, paths });

/**
 * Adds a case that is allowed, and returns a function that adds its near twins. Their expected result is a refusal,
 * unless they say otherwise, and they may name another statement of the same rule, or another basis.
 */
export function family(cases, statement, basis, name, reason, input, expected = ALLOW) {
  const twin = `${name}/base`;
  cases.push({ name: twin, statement, basis, reason, input, expected });
  return (variant, reason, input, expected = REFUSE, more = {}) => {
    cases.push({ name: `${name}/${variant}`, statement, basis, reason, input, expected, twin, ...more });
  };
}
