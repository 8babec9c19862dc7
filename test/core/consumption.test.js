import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Fault } from '../../src/core/fault.js';
import { aged, consumes, isOpen, opened, transition } from '../../src/core/rules/consumption.js';

const [DEADLINE, OUTCOME_DUE] = [1000, 2000];
const pending = opened(DEADLINE);
const approved = { ...pending, state: 'approved', approval: 'yes' };
const released = { ...approved, state: 'released', releasedBy: 'api-1', due: OUTCOME_DUE };
const ended = (outcome) => ({ ...released, due: null, outcome });
const INSTANCES = {
  pending,
  approved,
  released,
  executed: ended('executed'),
  failed: ended('failed'),
  indeterminate: ended('indeterminate'),
  rejected: { ...pending, state: 'rejected', due: null },
  expired: { ...pending, state: 'expired', due: null },
};

const word = (type) => ({ type, signed: 'yes', note: 'pay less' });
const report = (outcome, by = 'api-1') => ({ type: 'report', by, outcome });
const EVENTS = {
  approve: word('approve'),
  reject: word('reject'),
  defer: word('defer'),
  'request-changes': word('request-changes'),
  release: { type: 'release', by: 'api-1', outcomeDue: OUTCOME_DUE },
  'report executed': report('executed'),
  'report failed': report('failed'),
  'report indeterminate': report('indeterminate'),
  'report by another client': report('executed', 'api-2'),
  'settle executed': { type: 'settle', outcome: 'executed' },
  'settle failed': { type: 'settle', outcome: 'failed' },
};

/** Every move that there is. Any other pair is refused. */
const MOVES = {
  pending: { approve: 'approved', reject: 'rejected', defer: 'pending', 'request-changes': 'pending' },
  approved: { release: 'released', reject: 'rejected' },
  released: { 'report executed': 'executed', 'report failed': 'failed', 'report indeterminate': 'indeterminate' },
  executed: { 'report executed': 'executed' },
  failed: { 'report failed': 'failed' },
  indeterminate: { 'report indeterminate': 'indeterminate', 'settle executed': 'executed', 'settle failed': 'failed' },
  rejected: {},
  expired: {},
};

function after(instance, event, instant = 0) {
  try {
    return transition(Object.freeze(instance), event, instant);
  } catch (error) {
    if (error instanceof Fault) return error.code;
    throw error;
  }
}

describe.each(Object.entries(INSTANCES))('from %s', (name, before) => {
  test.each(Object.entries(EVENTS))('%s', (happening, event) => {
    const result = after(before, event);
    const expected = MOVES[name][happening];
    if (expected) {
      const { state, outcome, due } = INSTANCES[expected];
      expect(result).toMatchObject({ state, outcome, due });
      expect(consumes(before, result)).toBe(happening === 'release' || happening === 'reject');
    } else {
      const isStranger = event.type === 'report' && event.by !== before.releasedBy;
      expect(result).toBe(isStranger ? 'not_entitled' : 'wrong_state');
    }
  });
});

test('only a pending or an approved instance is open', () => {
  expect(Object.keys(INSTANCES).filter((name) => isOpen(INSTANCES[name]))).toEqual(['pending', 'approved']);
});

test('an approval keeps the signed word, and a release keeps who asked', () => {
  expect(after(pending, EVENTS.approve)).toEqual(approved);
  expect(after(approved, EVENTS.release)).toEqual(released);
});

test('requested changes last until an approval', () => {
  const asked = after(pending, EVENTS['request-changes']);
  expect(asked).toEqual({ ...pending, requestedChanges: 'pay less' });
  expect(after(asked, EVENTS.defer)).toEqual(asked);
  expect(after(asked, EVENTS.approve)).toEqual(approved);
});

describe.each(['pending', 'approved'])('the deadline of an instance that is %s', (name) => {
  const before = INSTANCES[name];

  test('ends it at the very microsecond, and nobody has consumed it', () => {
    expect(aged(before, DEADLINE - 1)).toEqual(before);
    expect(aged(before, DEADLINE)).toEqual({ ...before, state: 'expired', due: null });
    expect(consumes(before, aged(before, DEADLINE))).toBe(false);
  });

  test.each(Object.keys(MOVES[name]))('bars %s', (happening) => {
    expect(after(before, EVENTS[happening], DEADLINE - 1)).toHaveProperty('state');
    expect(after(before, EVENTS[happening], DEADLINE)).toBe('wrong_state');
  });
});

test('silence after a release is indeterminate, and then only a settlement decides', () => {
  expect(aged(released, OUTCOME_DUE - 1)).toEqual(released);
  expect(aged(released, OUTCOME_DUE)).toEqual(INSTANCES.indeterminate);
  expect(after(released, EVENTS['report failed'], OUTCOME_DUE)).toBe('wrong_state');
  expect(after(released, EVENTS['settle failed'], OUTCOME_DUE)).toEqual(INSTANCES.failed);
});

test.each(['executed', 'failed', 'indeterminate', 'rejected', 'expired'])('time does nothing to %s', (name) => {
  expect(aged(INSTANCES[name], Number.MAX_SAFE_INTEGER)).toEqual(INSTANCES[name]);
});

test('no history consumes twice or reopens, even if the clock goes back', async () => {
  const moment = fc.tuple(fc.constantFrom(...Object.values(EVENTS)), fc.constantFrom(0, 1, 2, 999, 1000, 2000));
  const property = fc.property(fc.array(moment, { minLength: 10, maxLength: 40 }), (history) => {
    let [instance, consumed] = [pending, 0];
    for (const [event, instant] of history) {
      const result = after(instance, event, instant);
      const next = typeof result === 'string' ? aged(instance, instant) : result;
      if (!isOpen(instance)) expect(next.state).toBe(instance.state);
      if (consumes(instance, next)) consumed++;
      instance = next;
    }
    expect(consumed).toBe(['released', 'rejected'].includes(instance.state) ? 1 : 0);
  });
  await fc.assert(property, { numRuns: 300 });
});

test.each([
  ['rejected', 'approve', 'the instance is rejected'],
  ['failed', 'report executed', 'the instance is released, and its outcome is failed'],
  ['released', 'report by another client', 'this client did not release the instance'],
])('an instance that is %s refuses %s, and says why', (name, happening, message) => {
  expect(() => transition(INSTANCES[name], EVENTS[happening], 0)).toThrow(expect.objectContaining({ message }));
});

test('changes can be requested with no note', () => {
  expect(after(pending, { type: 'request-changes', signed: 'yes' }).requestedChanges).toBe('');
});
