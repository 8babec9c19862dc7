// An evaluation, for people.
import type * as z from 'zod';
import { attempt, Fault } from '../core/fault.js';
import { viewPath } from '../display/hop-view.js';
import { named } from '../display/limits.js';
import { describePrincipal } from '../display/words.js';
import { formatInstant } from '../encoding/time.js';
import type { Engine } from '../evaluator/engine.js';
import type { Evaluation } from '../evaluator/result.js';
import type { evaluation } from '../evaluator/shapes.js';
import { checkPresented } from '../formats/presented-path.js';
import type { Line, Span } from './terminal.js';
import { decisionSpan, reasonLines, verdictTree } from './tree.js';

function summary(result: Evaluation): Span[][] {
  if ('reason' in result) {
    const { reason, decision } = result;
    if (decision === 'unavailable') return [['an input that a path needs could not be had; the caller may retry']];
    return reason.code === 'no_valid_path' ? [[reason.message]] : reasonLines(reason);
  }
  const lines: Span[][] = [[`${describePrincipal(result.principal)}, ${result.level}, by path ${result.path + 1}`]];
  if (result.level === 'in-loop') lines.push(['a human must approve each call at this level']);
  else if (result.unmet !== undefined)
    lines.push([`a human must approve it: it does not meet the unattended condition ${result.unmet}`]);
  return lines;
}

export function evaluationLines(
  result: Evaluation,
  { call, instant, paths }: z.output<typeof evaluation>,
  { policy }: Engine,
): Line[] {
  const lines: Line[] = [
    [
      decisionSpan(result.decision),
      '  ',
      ['bold', named(call.capability)],
      ` at ${named(call.recipient)}, ${formatInstant(instant)}`,
    ],
    ...summary(result),
  ];
  // A fault in the call itself is every path's verdict, and has been said.
  if ('reason' in result && !['no_valid_path', 'principals_disagree'].includes(result.reason.code)) return lines;
  for (const [index, verdict] of result.paths.entries()) {
    const path = attempt(() => checkPresented((paths as unknown[])[index], policy.limits));
    const view = path instanceof Fault ? undefined : viewPath(path.format, path.tokens, policy.domains);
    lines.push('', ...verdictTree(index, verdict, view, instant));
  }
  return lines;
}
