// `explain` and `replay`.
import type { Explanation } from '../../audit/explanation.js';
import { type AuditRecord, recordOf } from '../../audit/record.js';
import { replay as replayRecord } from '../../audit/replay.js';
import { InputError } from '../../config/input-error.js';
import { indentJson } from '../../display/arguments.js';
import { named } from '../../display/limits.js';
import { writeJson } from '../../encoding/json-writer.js';
import { quote } from '../../encoding/text.js';
import { Declined } from '../declined.js';
import { drained, type Line, note, print, printJson } from '../terminal.js';
import { decisionSpan, field, reasonLines, verdictTree } from '../tree.js';
import { type StoreOptions, withVerifier } from '../with-verifier.js';
import { parseInstant } from '../../encoding/time.js';

function explanation(record: AuditRecord, { facts, arguments: args, paths }: Explanation): Line[] {
  const { decision, kind, capability, at, reason } = record;
  const argumentLines = args === undefined ? [] : args === null ? ['not kept'] : indentJson(args);
  return [
    [decisionSpan(decision), `  ${kind}`, ['bold', capability === undefined ? '' : ` ${named(capability)}`], `, ${at}`],
    ...facts.map((fact) => field(...fact)),
    ...(reason ? reasonLines(reason) : []),
    ...(args === undefined ? [] : ['', [['bold', 'arguments']] satisfies Line]),
    ...argumentLines.map((line) => `  ${line}`),
    ...paths.flatMap(({ verdict, view }, index) => ['', ...verdictTree(index, verdict, view, parseInstant(at))]),
    '',
  ];
}

export function explain(reference: string, options: StoreOptions & { json?: boolean }): Promise<void> {
  return withVerifier(options, async ({ audit }) => {
    const show = async (record: AuditRecord): Promise<void> =>
      options.json ? printJson(record, 0) : print(explanation(record, await audit.explain(record)));
    const one = await audit.record(reference);
    if (one) return show(one);
    let found = false;
    for await (const page of audit.rows({ instance: reference })) {
      found = true;
      for (const row of page) await show(recordOf(row));
      if (!(await drained())) return;
    }
    if (!found) throw new InputError(`the log has no record or hold ${quote(reference)}`);
  });
}

export function replay(reference: string, options: StoreOptions & { export?: boolean }): Promise<void> {
  return withVerifier(options, async ({ audit }) => {
    const record = await audit.record(reference);
    if (!record) throw new InputError(`the log has no record ${quote(reference)}`);
    const { decision, gaps, differences, caseDecision, case: exported } = await audit.replay(record, replayRecord);
    note(...gaps.map((gap) => `note: ${gap}`));
    if (options.export && !exported) throw new Declined('this release named no hold and no call, so there is no case');
    if (options.export) print(indentJson(writeJson(exported)));
    if (differences.length > 0) throw new Declined(`the decision was not reproduced: ${differences.join('; ')}`);
    if (!options.export)
      return print([
        [
          ['green', '✓'],
          ` Reproduced: ${decision}, at ${record.at}, under the configuration and the ledger of that time.`,
        ],
      ]);
    if (caseDecision !== decision)
      note(
        `note: \`evaluate\` gives ${caseDecision} for this case, since it knows nothing of clients, holds or what the log withholds`,
      );
  });
}
