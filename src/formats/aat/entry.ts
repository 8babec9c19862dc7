// The `attenuating_agent_token` entry: for each tool, a closed map from argument to constraint.
import { fail } from '../../core/fault.js';
import type { Call } from '../../core/inputs/call.js';
import type { Limits, Work } from '../../core/limits.js';
import { type EntryType, refuseEntry } from '../../core/rules/process-every-entry.js';
import { isObject, isScalar, type Json, type JsonObject } from '../../encoding/json.js';
import { quote } from '../../encoding/text.js';
import { allows, type Constraint, Operand, operandOf, parseConstraint, passes } from './constraints.js';

interface Argument {
  readonly constraint: Constraint;
  readonly optional: boolean;
}

interface Tool {
  readonly named: ReadonlyMap<string, Argument>;
  /** The map has `"*"` or is empty, so arguments that it does not name may pass. */
  readonly open: boolean;
}

export type Tools = ReadonlyMap<string, Tool>;

function parseTool(map: Json | undefined, limits: Limits): Tool {
  if (!isObject(map)) refuseEntry("a tool's constraints are not an object");
  const named = new Map<string, Argument>();
  let star = false;
  for (const name of Object.keys(map)) {
    const constraint = parseConstraint(map[name], limits.constraintDepth, true);
    const { optional } = map[name] as JsonObject;
    if (name === '*') {
      if (constraint.type !== 'wildcard' || optional !== undefined) refuseEntry('"*" is not a plain wildcard');
      star = true;
    } else if (optional === undefined || typeof optional === 'boolean') {
      named.set(name, { constraint, optional: optional ?? false });
    } else refuseEntry('"optional" is not a boolean');
  }
  return { named, open: star || named.size === 0 };
}

export const aatEntry: EntryType<Tools> = {
  type: 'attenuating_agent_token',
  members: ['tools'],

  parse({ tools }, limits) {
    if (!isObject(tools)) refuseEntry('"tools" is not an object');
    const parsed = new Map<string, Tool>();
    for (const id of Object.keys(tools)) parsed.set(id, parseTool(tools[id], limits));
    return parsed;
  },
};

export function checkNarrower(child: Tools, parent: Tools, work: Work): void {
  for (const [id, tool] of child) {
    const wide = parent.get(id) ?? fail('not_narrower', `it adds the tool ${quote(id)}`);
    const widens = (how: string, name: string): never =>
      fail('not_narrower', `it ${how} ${quote(name)} of ${quote(id)}`);
    if (tool.open && !wide.open) widens('adds the argument', '*');
    for (const [name, { optional }] of wide.named) {
      if (!tool.named.has(name) && (!optional || tool.open)) widens('drops the constraint on', name);
    }
    for (const [name, { constraint, optional }] of tool.named) {
      const above = wide.named.get(name);
      if (!above && !wide.open) widens('adds the argument', name);
      if (above && optional && !above.optional) widens('no longer requires', name);
      if (above && !allows(above.constraint, constraint, work)) widens('widens the constraint on', name);
    }
  }
}

export function checkToolCall(tools: Tools, call: Call, work: Work): void {
  const tool =
    tools.get(call.capability) ?? fail('scope_not_granted', `the tool ${quote(call.capability)} is not delegated`);
  if (!call.exact) fail('ceiling_exceeded', 'the arguments hold a number that a double would change');
  for (const [name, { constraint, optional }] of tool.named) {
    const value = call.fields.member(call.arguments, name);
    const meets = (given: Json): boolean =>
      passes(constraint, isScalar(given) ? new Operand(given) : operandOf(call, given), work);
    if (value === undefined ? !optional : !meets(value)) {
      fail(
        'ceiling_exceeded',
        `the argument ${quote(name)} ${value === undefined ? 'is required' : 'does not meet its constraint'}`,
      );
    }
  }
  const unnamed = tool.open ? undefined : Object.keys(call.arguments).find((name) => !tool.named.has(name));
  if (unnamed !== undefined) fail('ceiling_exceeded', `the argument ${quote(unnamed)} is not delegated`);
}
