import { describe, expect, test } from 'vitest';
import { touchOf } from '../../../src/core/approvals/marks.js';
import { GrantHistory } from '../../../src/core/grants/history.js';
import { bootstrap, statusAt, statusList, step, withStatus } from '../../support/scenes.js';
import { NOW, path, record } from '../../support/world.js';
import { hold, release } from './steps.js';

const granted = () => bootstrap('out-of-loop');
const demotion = () => step('demotion', 'out-of-loop', 'on-loop', -900);

test.each([
  ['demotion', () => [granted(), demotion()]],
  ['lapse', () => [granted(), step('lapse', 'out-of-loop', 'on-loop', -900)]],
  ['ceiling', () => [granted(), record('ceiling', { user: 'alice', level: 'on-loop' })]],
])('a %s that is appended after the hold bars its release, though it is dated before', (type, ledger) => {
  const { decision, fault } = release(hold({ ledger: [granted()] }), { ledger: ledger() });
  expect([decision, fault]).toMatchObject(['refuse', { code: 'authority_touched', hop: 0, record: type }]);
  expect(fault.message).toContain(`a ${type} has touched the frozen path`);
});

test('a demotion that the hold already knew of is noted, and bars nothing', () => {
  const ledger = [granted(), demotion()];
  const frozen = hold({ ledger });
  expect(frozen.marks).toEqual([{ fall: `demotion ${(NOW - 900) * 1e6} 1`, ceilings: 0, revoked: false }]);
  expect(release(frozen, { ledger }).decision).toBe('allow');
});

// A release fails earlier in these cases, but an approver is still told whether the hold can be released.
describe('a hold that is only looked at', () => {
  const look = (frozen, grant) => {
    const state = { ledger: () => ({ grant: () => grant, incidents: () => undefined }) };
    return touchOf(frozen, state, NOW * 1e6, { skew: 0, domains: new Map() });
  };

  test('is touched by a quarantine', () => {
    const [quarantine] = release(hold(), { ledger: [demotion()] }).verdicts;
    expect(look(hold(), quarantine)).toMatchObject({ code: 'authority_touched', record: 'quarantine' });
  });

  test('stays touched while the restart that ends the quarantine is not due', () => {
    const history = new GrantHistory();
    history.append({ type: 'restart', from: null, to: 'in-loop', ts: (NOW + 60) * 1e6 });
    expect(look(hold(), history)).toMatchObject({ code: 'authority_touched', record: 'restart' });
  });

  test('is not touched by the removal of its domain', () => {
    const paths = path('oauth', [{ claims: statusAt(0) }]);
    expect(look(hold({ paths, config: withStatus(), inputs: { statusLists: [statusList([0])] } }))).toBeUndefined();
  });
});

describe("a frozen token's status, once the chain has been refreshed", () => {
  const listed = (...bytes) => ({
    config: withStatus(),
    inputs: { statusLists: bytes.map((byte) => statusList([byte])) },
  });
  const releasing = (options) =>
    release(hold({ paths: path('aat', [{}, { claims: statusAt(0) }]), ...listed(0) }), {
      paths: path('aat', [{}, {}]),
      ...options,
    });

  test('bars the release if it is marked', () => {
    expect(releasing(listed(0)).decision).toBe('allow');
    expect(releasing(listed(1))).toMatchObject({
      decision: 'refuse',
      fault: { code: 'authority_touched', hop: 1, record: 'status list' },
    });
  });

  test('makes the release unavailable if its list is missing', () => {
    expect(releasing(listed())).toMatchObject({
      decision: 'unavailable',
      class: 'transient',
      fault: { code: 'status_unavailable', hop: 1 },
    });
  });

  test('says nothing if its list is no longer configured', () => expect(releasing().decision).toBe('allow'));
});

test('a revocation of the frozen token bars a release under a fresh one', () => {
  const frozen = hold({ paths: path('oauth', [{ claims: { jti: 'old' } }]) });
  expect(frozen.marks).toEqual([{ fall: 'promotion 0 0', ceilings: 0, revoked: false }]);
  const { fault } = release(frozen, { ledger: [record('revocation', { tokenId: 'old' })] });
  expect(fault).toMatchObject({ code: 'authority_touched', record: 'revocation' });
});
