// `grants` and `append`.
import { InputError } from '../../config/input-error.js';
import type { LedgerEntry } from '../../core/grants/ledger.js';
import { named } from '../../display/limits.js';
import { count, describeLevel } from '../../display/words.js';
import { parseLedger } from '../../files/ledger-file.js';
import { readSource } from '../../files/source.js';
import type { Appended } from '../../verifier/api.js';
import type { GrantFilter } from '../../verifier/ledger-listing.js';
import type { StatefulVerifier } from '../../verifier/verifier.js';
import { Declined } from '../declined.js';
import { table } from '../table.js';
import { drained, print, printJson } from '../terminal.js';
import { operator, type StoreOptions, withVerifier } from './store.js';
import type { RoleKey } from '../../core/inputs/keys.js';
import type { Domain } from '../../core/policy.js';
import { type Jwk, thumbprintOf } from '../../issue/keys.js';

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

export function checkAppended(result: Appended, entries = 1): void {
  if (result.appended) return;
  throw new Declined(
    `nothing was appended: ${entries > 1 ? `entry ${result.index + 1}: ` : ''}${result.reason.message}`,
  );
}

export async function appendAll({ ledger }: StatefulVerifier, entries: readonly LedgerEntry[]): Promise<void> {
  const offered = entries.map(({ domain, record, envelope }) => ({ domain, record, envelope }));
  checkAppended(await ledger.append(offered, operator(), { asOperator: true }), entries.length);
}

export async function append(file: string, options: StoreOptions): Promise<void> {
  const source = readSource(file);
  const entries = parseLedger(source);
  if (entries.length === 0) throw new InputError(`${source.name}: it holds no record`);
  await withVerifier(options, (verifier) => appendAll(verifier, entries), { create: true });
  print([`Appended ${count(entries.length, 'record')}.`]);
}

export function signerOf({ ledger }: StatefulVerifier, jwk: Jwk): { domain: Domain; signer: RoleKey } {
  const found = ledger.signerWith(thumbprintOf(jwk));
  if (found) return found;
  throw new InputError('--key: the configuration lists this key for the records of no domain');
}
