// `grants` and `append`.
import { InputError } from '../../config/input-error.js';
import { named } from '../../display/limits.js';
import { count, describeLevel } from '../../display/words.js';
import { parseLedger } from '../../files/ledger-file.js';
import { readSource } from '../../files/source.js';
import type { GrantFilter } from '../../verifier/ledger-listing.js';
import { appendAll } from '../appending.js';
import { table } from '../table.js';
import { drained, print, printJson } from '../terminal.js';
import { type StoreOptions, withVerifier } from '../with-verifier.js';

const cell = (name: string | undefined): string => (name === undefined ? '*' : named(name));

export function grants(options: StoreOptions & GrantFilter & { json?: boolean }): Promise<void> {
  return withVerifier(options, async (verifier) => {
    let pages = 0;
    for await (const { grants: page } of verifier.ledger.grants(options)) {
      const rows = page.map(
        ({ domain, principal: { agentId, skill, user, tier }, actionClass, level, until, quarantined }) => [
          ...[agentId, skill, user, tier, actionClass, domain].map(named),
          quarantined === undefined ? describeLevel(level) : `quarantined: ${quarantined}`,
          until ?? '',
        ],
      );
      if (options.json) for (const grant of page) printJson({ type: 'grant', ...grant }, 0);
      else
        print(
          table(['AGENT', 'SKILL', 'USER', 'TIER', 'CLASS', 'DOMAIN', 'LEVEL', 'UNTIL'], rows).slice(
            pages++ > 0 ? 1 : 0,
          ),
        );
      if (!(await drained())) return;
    }
    const incidents = await verifier.ledger.incidents(options);
    if (options.json) return incidents.forEach((incident) => printJson(incident, 0));
    if (pages === 0) print(['No grant has a record.']);
    const rows = incidents.map((incident) => {
      const { type, domain, since } = incident;
      if (type === 'fault') return ['failing record', named(domain), since, `row ${incident.row}, ${incident.message}`];
      if (type === 'revocation') return [type, named(domain), since, `${incident.kind} ${named(incident.name)}`];
      return [
        type,
        named(domain),
        since,
        `${incident.level}: agent ${cell(incident.agentId)}, user ${cell(incident.user)}, class ${cell(incident.actionClass)}, id ${incident.id}`,
      ];
    });
    if (rows.length > 0) print(['', ...table(['IN FORCE', 'DOMAIN', 'SINCE', 'WHAT'], rows)]);
  });
}

export async function append(file: string, options: StoreOptions): Promise<void> {
  const source = readSource(file);
  const entries = parseLedger(source);
  if (entries.length === 0) throw new InputError(`${source.name}: it holds no record`);
  await withVerifier(options, (verifier) => appendAll(verifier, entries), { create: true });
  print([`Appended ${count(entries.length, 'record')}.`]);
}
