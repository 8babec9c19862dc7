// `passkeys enrol`, `list` and `remove`.
import { InputError } from '../../config/input-error.js';
import { named } from '../../display/limits.js';
import { count, describeEnd } from '../../display/words.js';
import { quote } from '../../encoding/text.js';
import { formatInstant, SECOND } from '../../encoding/time.js';
import { consoleUrl, passkeyTrouble } from '../../wire/console-address.js';
import { Declined } from '../declined.js';
import { table } from '../table.js';
import { note, print, printJson } from '../terminal.js';
import { operator, type StoreOptions, withVerifier } from '../with-verifier.js';

const LONGEST_SECONDS = 7 * 86_400;

export function enrol(identity: string, options: StoreOptions & { validFor: number; port: number }): Promise<void> {
  const { validFor, port } = options;
  if (validFor > LONGEST_SECONDS) throw new InputError('--valid-for is at most 7d');
  return withVerifier(
    options,
    async (verifier) => {
      const secret = await verifier.passkeys.invite(identity, validFor * SECOND, operator());
      if (secret === undefined)
        throw new InputError(
          `${quote(identity)} is among neither the active "approvers" nor the "operators"; an approver with a key also needs "passkeys: true"`,
        );
      const now = verifier.now();
      note(
        `Give this link to ${named(identity)}, and to no agent. It works once, until ${describeEnd(now + validFor * SECOND, now)}.`,
      );
      const base = verifier.baseUrl ?? `http://localhost:${port}`;
      const trouble = passkeyTrouble(base);
      if (trouble !== undefined) note(`warning: ${trouble}`);
      // After the #, which a browser never sends, so no proxy logs it.
      print([`${consoleUrl(base)}/enrol#${secret}`]);
    },
    { create: true },
  );
}

export function list(options: StoreOptions & { json?: boolean }): Promise<void> {
  return withVerifier(options, async (verifier) => {
    const passkeys = (await verifier.passkeys.list()).map(({ identity, id, rpId, enrolledAt, state }) => ({
      identity,
      state,
      host: rpId,
      enrolledAt: formatInstant(enrolledAt),
      id,
    }));
    if (options.json) for (const passkey of passkeys) printJson(passkey, 0);
    else if (passkeys.length === 0) print(['No passkey is enrolled.']);
    else
      print(
        table(
          ['IDENTITY', 'STATE', 'HOST', 'ENROLLED', 'ID'],
          passkeys.map((one) => Object.values({ ...one, identity: named(one.identity) })),
        ),
      );
  });
}

export function remove(identity: string, options: StoreOptions & { id?: string }): Promise<void> {
  return withVerifier(options, async (verifier) => {
    const { passkeys, links } = await verifier.passkeys.remove(identity, options.id, operator());
    if (passkeys + links === 0)
      throw new Declined(
        `${quote(identity)} has no ${options.id === undefined ? 'passkey and no open link' : 'such passkey'}`,
      );
    print([
      [
        ['green', '✓'],
        ` Removed ${count(passkeys, 'passkey')} and ${count(links, 'open link')}. What they approved can no longer be released.`,
      ],
    ]);
    if (verifier.policy.approvers.some((entry) => entry.identity === identity && entry.key && entry.state === 'active'))
      note(`note: ${named(identity)} also has a key in the configuration, which still signs`);
  });
}
