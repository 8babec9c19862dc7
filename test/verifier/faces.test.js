// What the verifier tells its interfaces agrees with what it decides.
import { describe, expect, test, vi } from 'vitest';
import { describeLevel } from '../../src/display/words.js';
import { openVerifier } from '../../src/verifier/index.js';
import { newPassage } from '../../src/verifier/passage.js';
import { openConsole } from '../support/console.js';
import { IN, ON, openDesk, paying, UNATTENDED } from '../support/desk.js';
import { bootstrap, sha256Hex } from '../support/scenes.js';
import { at, call, NOW, principal, record } from '../support/world.js';

const grantsOf = async ({ verifier }) => (await verifier.ledger.grants({}).next()).value.grants;

test.each([
  [{ ledger: [] }, /ledger: .*use `append`/],
  [{ entrytypes: [] }, /entrytypes/],
  [{ clock: new Date(0) }, /clock: expected a function/],
])('openVerifier refuses the option %j', async (option, message) => {
  const { config } = await openDesk();
  await expect(openVerifier({ config, ...option })).rejects.toThrow(message);
});

test('a token with a constraint that cannot be evaluated is not recognised', async () => {
  const entryType = { type: 'regional', members: ['region'], parse: (entry) => entry, judge: () => [] };
  const desk = await openDesk({ entryTypes: [{ ...entryType, unevaluable: ({ region }) => region }] });
  const chainWith = (entry) =>
    desk.chain([{ claims: { authorization_details: [{ type: 'regional', ...entry }] } }], 'oauth');
  const recognises = (chain) => desk.verifier.recognises(desk.request(chain).paths, call().recipient);
  expect(await recognises(chainWith({}))).toBe(true);
  expect(await desk.submitting(chainWith({ region: 'north' }))).toBe('unknown_constraint');
  expect(await recognises(chainWith({ region: 'north' }))).toBe(false);
});

test.each([
  ['its arguments', paying(101).call, 0],
  ['a fault in the call, whose paths are not read', call(undefined, { capability: 'undeclared' }), 1],
])('after a refusal for %s, good tokens are looked at again only if need be', async (_, refused, looks) => {
  const { verifier, ...desk } = await openDesk();
  const recognises = vi.spyOn(verifier, 'recognises');
  const passage = newPassage();
  const request = { ...desk.request(desk.chain()), call: refused };
  expect((await verifier.pass(request, { identity: 'gate' }, passage)).decision).toBe('refuse');
  expect(await verifier.isEvident(passage, request.paths, refused.recipient)).toBe(false);
  expect(recognises).toHaveBeenCalledTimes(looks);
});

test('a ceiling on a class that no action has is appended with a warning, but is no answer to an incident', async () => {
  const desk = await openDesk();
  const ceiling = record('ceiling', { user: 'alice', level: 'none', actionClass: 'payments.transfr' });
  await expect(desk.verifier.ledger.appendIncident(ceiling, undefined, 'olga')).rejects.toThrow(/no action has/);
  await desk.append(record('ceiling', { user: 'bob', level: 'none' }), ceiling);
  expect(desk.logged.filter(({ level }) => level === 'warn')).toMatchObject([{ class: 'payments.transfr' }]);
});

describe('the listing', () => {
  test('shows a ceiling until its lift is in effect', async () => {
    const desk = await openDesk(UNATTENDED);
    const ceiling = record('ceiling', { user: 'alice', level: 'none' });
    await desk.append(ceiling, record('lift', { user: 'alice', ceiling: sha256Hex(ceiling.record), ts: at(5) }));
    expect(await desk.submitting()).toBe('stopped');
    expect(await desk.verifier.ledger.incidents({})).toMatchObject([{ type: 'ceiling' }]);
    desk.clock.now = NOW + 5;
    expect(await desk.submitting()).toBe('allow');
    expect(await desk.verifier.ledger.incidents({})).toEqual([]);
  });

  test('shows a restarted grant as quarantined until its restart is in effect', async () => {
    const desk = await openDesk();
    await desk.append(bootstrap(IN));
    await desk.store.sql("update records set envelope = '{}'");
    const restart = record('restart', { toLevel: ON, reason: 'damaged', ts: at(5) });
    expect(await desk.verifier.ledger.append([restart], 'olga', { asOperator: true })).toMatchObject({
      appended: true,
    });
    expect(await desk.submitting()).toBe('grant_quarantined');
    const [waiting] = await grantsOf(desk);
    expect([waiting.level, waiting.quarantined]).toEqual([undefined, expect.stringMatching(/until its restart/)]);
    desk.clock.now = NOW + 5;
    expect(await desk.submitting()).toBe('allow');
    const [restarted] = await grantsOf(desk);
    expect([restarted.level, restarted.quarantined]).toEqual([ON, undefined]);
  });

  test('does not call a grant lapsed before its first record is in effect', async () => {
    const desk = await openDesk();
    await desk.append(record('bootstrap', { fromLevel: null, toLevel: IN, ts: at(5) }));
    expect(describeLevel((await grantsOf(desk))[0].level)).toBe('not yet in effect');
  });

  test('goes on in the console past a page with a grant of a domain that is gone', async () => {
    const site = await openConsole();
    const ts = new Date((site.clock.now - 60) * 1000);
    const agents = Array.from({ length: 52 }, (_, index) => `agent-${100 + index}`);
    await site.append(
      ...agents.map((agent) => record('bootstrap', { principal: principal(agent), fromLevel: null, toLevel: IN, ts })),
    );
    await site.store.sql("update records set domain = 'https://gone.example' where seq = 1");
    const olga = await site.enrolled('olga');
    const { body: first } = await olga.ask('grants');
    const { body: second } = await olga.ask('grants', { after: first.next });
    expect([...first.grants, ...second.grants].map((grant) => grant.principal.agentId)).toEqual(agents.slice(1));
    expect(second.next).toBeUndefined();
  });
});
