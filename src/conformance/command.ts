// Holds a program to the `evaluate` contract: one JSON object, and an exit code that agrees with it.
import { InputError } from '../config/input-error.js';
import { isObject, type JsonObject } from '../encoding/json.js';
import { quote } from '../encoding/text.js';
import { compare, describe, type Divergence, shown } from './compare.js';
import { DECISIONS, type Expected } from './corpus.js';
import type { Ended } from './program.js';

/** A shell's exit codes for a program that it cannot execute, and for one that it cannot find. */
const NOT_STARTED = [126, 127];

export function objectIn(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The program's result, or else what is wrong with its answer. */
function resultOf({ exit, trouble, stdout }: Ended): JsonObject | string {
  if (trouble !== undefined || exit === null) return trouble ?? 'a crash';
  const decision = DECISIONS[exit];
  if (!decision) return `exit ${exit}, which is no decision`;
  const result = objectIn(stdout);
  // An unusable case needs no output, but the output must not decide anything.
  if (decision === 'unusable' && !DECISIONS.some((name) => name === result?.decision)) return { decision };
  if (!result)
    return `exit ${exit} with ${stdout.trim() ? `${quote(stdout)}, which is not one JSON object` : 'no output'}`;
  if (result.decision !== decision)
    return `exit ${exit}, which means ${decision}, with the decision ${shown(result.decision)}`;
  return result;
}

/** A shell's syntax error and an interpreter's missing script exit 2 as well, which some cases would take for a pass. */
export function isUnusable({ exit }: Ended): boolean {
  return exit === DECISIONS.indexOf('unusable');
}

export function judgeProgram(expected: Expected, ended: Ended): Divergence | undefined {
  const { exit, stdout, stderr } = ended;
  if (exit !== null && NOT_STARTED.includes(exit) && stdout === '') {
    throw new InputError(`--command could not be run (exit ${exit}): ${shown(stderr)}`);
  }
  const result = resultOf(ended);
  const found = typeof result === 'string' ? { expected: describe(expected), got: result } : compare(expected, result);
  return found && stderr ? { ...found, got: `${found.got}; its standard error was ${shown(stderr)}` } : found;
}
