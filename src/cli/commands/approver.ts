// `holds`, and the four dispositions.
import { createInterface } from 'node:readline';
import { InputError } from '../../config/input-error.js';
import type { FrozenCall } from '../../core/approvals/frozen-call.js';
import type { Verb } from '../../core/rules/consumption.js';
import { readKey } from '../../files/key-file.js';
import { signDisposition, signRead } from '../../issue/dispositions.js';
import type { Jwk } from '../../issue/keys.js';
import type { HoldDetail, HoldQuery, Verifier } from '../../verifier/api.js';
import { Declined } from '../declined.js';
import { holdLines, holdTable, standing } from '../hold-lines.js';
import { RemoteService } from '../remote-service.js';
import { note, print, printJson } from '../terminal.js';

class RemoteHolds implements Pick<Verifier, 'holds' | 'hold'> {
  private readonly service: RemoteService;

  constructor(
    server: string,
    readonly key: Jwk,
  ) {
    this.service = new RemoteService(server);
  }

  holds(query: HoldQuery): ReturnType<Verifier['holds']> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined) as [string, string][];
    return this.ask(`?${new URLSearchParams(given).toString()}`);
  }

  async hold(id: string): Promise<HoldDetail> {
    const hold = await this.ask<HoldDetail>(`/${encodeURIComponent(id)}`);
    if (hold.id !== id || (JSON.parse(hold.frozen) as FrozenCall).instance !== id)
      throw new Declined('the service sent another hold');
    return hold;
  }

  ask<T>(path: string, body?: object): Promise<T> {
    const authorize = (url: string): string => `Approver ${signRead({ key: this.key, url })}`;
    return this.service.ask(`/v1/holds${path}`, body ? { body } : { authorize });
  }
}

interface HoldsOptions extends HoldQuery {
  key?: string;
  server?: string;
  config?: string;
  plugin?: string[];
  json?: boolean;
}

async function show(
  from: Pick<Verifier, 'holds' | 'hold'>,
  id: string | undefined,
  { outcome, state = outcome ? 'released' : 'pending', json }: HoldsOptions,
): Promise<void> {
  if (id !== undefined) {
    const hold = await from.hold(id);
    if (!hold) throw new Declined('there is no such hold');
    return json ? printJson(hold, 0) : print(holdLines(hold));
  }
  const found = [];
  for (let after: string | undefined = ''; after !== undefined;) {
    const page = await from.holds({ state, outcome, after, limit: 500 });
    found.push(...page.holds);
    after = page.next;
  }
  if (json) for (const hold of found) printJson(hold, 0);
  else print(found.length > 0 ? holdTable(found) : [`No hold is ${standing({ state, outcome })}.`]);
}

export async function holds(id: string | undefined, options: HoldsOptions): Promise<void> {
  const { key, server, config, plugin } = options;
  if (key !== undefined && server !== undefined && config === undefined)
    return show(new RemoteHolds(server, readKey(key)), id, options);
  if (config === undefined || (key ?? server) !== undefined)
    throw new InputError('give --key and --server as an approver, or --config as an operator');
  return (await import('../with-verifier.js')).withVerifier({ config, plugin }, (verifier) =>
    show(verifier, id, options),
  );
}

async function confirms(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  for await (const line of createInterface({ input: process.stdin })) {
    process.stdin.destroy();
    return /^\s*y(?:es)?\s*$/i.test(line);
  }
  return false;
}

export async function dispose(
  verb: Verb,
  id: string,
  options: { key: string; server: string; note?: string; yes?: boolean },
): Promise<void> {
  const remote = new RemoteHolds(options.server, readKey(options.key));
  const hold = await remote.hold(id);
  print(holdLines(hold));
  if (!options.yes && !(await confirms(`Sign "${verb}" for this call?`))) throw new Declined('nothing was signed');
  const disposition = signDisposition({ key: remote.key, verb, hold, note: options.note });
  const recorded = await remote.ask<HoldDetail & { recorded?: boolean }>(`/${encodeURIComponent(id)}/dispositions`, {
    disposition,
  });
  if (recorded.recorded !== true) throw new Declined('the service did not say that it was recorded');
  note([['green', '✓'], ` Recorded "${verb}". The hold is ${standing(recorded)}.`]);
}
