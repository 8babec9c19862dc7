import { expect, test } from 'vitest';
import { bootstrap } from '../../support/scenes.js';
import { submit } from './steps.js';

const opening = (level, count, same = false) => submit({ ledger: [bootstrap(level)], open: { same, count } });

test('a root principal may have 1000 calls on hold', () => {
  expect(opening('in-loop', 999).decision).toBe('hold');
  expect(opening('in-loop', 1000)).toMatchObject({
    decision: 'refuse',
    class: 'concealed',
    fault: { code: 'too_many_holds', message: "the root's principal has 1000 calls on hold already" },
  });
});

test('the cap stops neither a call that needs no hold, nor one that joins its own', () => {
  expect(opening('on-loop', 1000).decision).toBe('allow');
  expect(opening('on-loop', 1000, true)).toMatchObject({ decision: 'hold', debits: [] });
});

test.each([true, false])('a refusal stays as it is (same: %s)', (same) => {
  expect(submit({ paths: [], open: { same, count: 1000 } })).toMatchObject({
    decision: 'refuse',
    fault: { code: 'no_valid_path' },
  });
});
