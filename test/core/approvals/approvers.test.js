import { describe, expect, test } from 'vitest';
import { OTHER, twoDomains } from '../../support/scenes.js';
import { config, ISSUER, PAY } from '../../support/world.js';
import { approve, hold } from './steps.js';

const dana = (rest) => ({ identity: 'dana', domain: ISSUER, users: ['alice'], ...rest });
const among = (approvers, rest) => ({ ...twoDomains(), approvers, ...rest });
const UNDECLARED = { actions: { 'crm.read': { material: 'all' } } };
const acting = (action) => ({ actions: config({ action }).actions });
const NOT_ENTITLED = { code: 'not_entitled', message: '"dana" may not decide for this domain, user and class' };

describe('an approver', () => {
  test.each([
    ['of the user', dana()],
    ['of any user', dana({ users: 'any' })],
    ['of the class', dana({ classes: [PAY] })],
    ['of the class of an action that is no longer declared', dana({ classes: [PAY] }), UNDECLARED],
    ["of an action's old class and its new one", dana({ classes: [PAY, 'money'] }), acting({ class: 'money' })],
  ])('%s may decide', (_, entry, rest) => expect(approve(hold(), among([entry], rest))).toBeUndefined());

  test.each([
    ['of another user', dana({ users: ['bob'] })],
    ["of another domain's alice", dana({ domain: OTHER })],
    ['of another class', dana({ classes: ['crm.read'] })],
    ["of only an action's old class", dana({ classes: [PAY] }), acting({ class: 'money' })],
    ["of only an action's new class", dana({ classes: ['money'] }), acting({ class: 'money' })],
  ])('%s may not', (_, entry, rest) => expect(approve(hold(), among([entry], rest))).toMatchObject(NOT_ENTITLED));
});

test.each([{ instance: 'b'.repeat(32) }, { frozenDigest: 'another' }])('a disposition over %j is void', (changes) => {
  expect(approve(hold(), among([dana()]), changes)).toMatchObject({
    code: 'approval_invalid',
    message: 'the disposition was signed over another frozen call',
  });
});

describe('the user of a call', () => {
  const own = [dana({ userId: 'alice' })];
  const strict = acting({ selfApproval: false });

  test.each([
    ['demands someone else', strict],
    ['is no longer declared', UNDECLARED],
  ])('cannot approve an action that %s, and can reject it', (_, rest) => {
    expect(approve(hold(), among(own, rest))).toMatchObject({
      code: 'approval_invalid',
      message: 'this action needs someone other than its user to approve it, and "dana" is that user',
    });
    expect(approve(hold(), among(own, rest), { verb: 'reject' })).toBeUndefined();
  });

  test('can approve an action that lets her', () => {
    expect(approve(hold(), among(own, acting({ selfApproval: true })))).toBeUndefined();
  });

  test('is not her namesake in another domain', () => {
    expect(approve(hold(), among([dana(), dana({ domain: OTHER, userId: 'alice' })], strict))).toBeUndefined();
  });
});
