// A verifier's result for one case, against the expected one.
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../encoding/json.js';
import type { Expected } from './corpus.js';

export interface Divergence {
  readonly expected: string;
  readonly got: string;
  /** In a scenario, the step that diverged. */
  readonly step?: string;
}

const LONGEST = 300;

/** Whatever a verifier answered, as short text. */
export function shown(value: unknown): string {
  let text;
  try {
    text = value === undefined ? 'absent' : JSON.stringify(value);
  } catch {
    return 'a value that is nested too deeply to show';
  }
  return text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
}

export function describe({ decision, ...details }: Expected): string {
  return [decision.join(' or '), ...Object.entries(details).map(([name, value]) => `${name} ${shown(value)}`)].join(
    ', ',
  );
}

/** Members that the case does not speak of are the verifier's own affair. */
export function compare(expected: Expected, result: Readonly<Record<string, unknown>>): Divergence | undefined {
  const { decision, level, principal, paths } = result;
  const details = {
    level,
    principal: isObject(principal)
      ? { agentId: principal.agentId, skill: principal.skill, user: principal.user, tier: principal.tier }
      : principal,
    paths: Array.isArray(paths) ? paths.map((path) => (isObject(path) ? path.valid : undefined)) : paths,
  };
  const differing = (['level', 'principal', 'paths'] as const).filter(
    (name) => expected[name] && !isDeepStrictEqual(expected[name], details[name]),
  );
  if (differing.length === 0 && expected.decision.some((one) => one === decision)) return undefined;
  const got = [String(decision), ...differing.map((name) => `${name} ${shown(details[name])}`)].join(', ');
  return { expected: describe(expected), got };
}
