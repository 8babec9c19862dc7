// A conformance run, for people.
import { type ByBasis, type Counts, countsOf, factsOf, type Report } from '../conformance/report.js';
import { table } from './table.js';
import { type Line, note } from './terminal.js';

function cell({ passed, diverged }: Counts): string {
  if (passed + diverged === 0) return '-';
  return `${passed} of ${passed + diverged}${diverged > 0 ? ' ✗' : ''}`;
}

function row(name: string, { draft, warranto }: ByBasis): string[] {
  return [name, cell(draft), cell(warranto), String(draft.notRun + warranto.notRun || '')];
}

export function reportLines({ cases, rules, totals, notSelected }: Report): Line[] {
  const lines: Line[] = [];
  const reasons = new Set<string>();
  for (const result of cases) {
    if (result.status === 'not-run') reasons.add(result.why);
    if (result.status !== 'diverged') continue;
    const basis = result.basis === 'draft' ? 'required by the draft' : "Warranto's own decision";
    lines.push([['red', `✗ ${result.id}`], `  ${basis}`], ...factsOf(result).map((fact) => `  ${fact}`), '');
  }
  const rows = [...rules.map((counts) => row(counts.rule, counts)), row('all', totals)];
  lines.push(...table(['rule', 'draft: passed', 'own: passed', 'not run'], rows), '');

  const { passed, diverged, notRun } = countsOf(cases);
  if (notRun > 0) lines.push(`${notRun} not run: ${[...reasons].join('; ')}`);
  if (notSelected > 0) lines.push(`${notSelected} not selected`);
  const split = `${totals.draft.diverged} from the draft, and ${totals.warranto.diverged} from Warranto's own decisions`;
  lines.push([
    diverged > 0
      ? ['red', `${passed} passed, ${diverged} diverged: ${split}`]
      : ['green', `${passed} passed, none diverged`],
  ]);
  return lines;
}

/** One live line on a terminal, and elsewhere a line for each tenth. */
export function showProgress(done: number, total: number, diverged: number): void {
  const line = `${done} of ${total} run, ${diverged} diverged`;
  if (process.stderr.isTTY) process.stderr.write(`\r${line}`);
  else if (done === total || done % Math.max(10, Math.ceil(total / 10)) === 0) note(line);
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
}
