// Random histories, from rightful and wrongful parties, must get the answers that a naive model gives.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ApprovalModel } from '../support/approval-model.js';
import { approver, erin, IN, ON, openDesk, OUT, paying, UNKNOWN_ID } from '../support/desk.js';
import { bootstrap, sha256Hex, step } from '../support/scenes.js';
import { at, delegation, keys, NOW, record } from '../support/world.js';

const [HOLD_FOR, OUTCOME_WITHIN] = [300, 60];
const ALICE = { user: 'alice', skill: 'billing', tier: 'B', agents: ['planner', 'payer'], max: 100 };
const PARTIES = {
  rightful: {},
  'other user': { user: 'bob' },
  'other skill': { skill: 'travel' },
  'other tier': { tier: 'A' },
  'other agent': { agents: ['planner', 'researcher'] },
  'the root': { agents: ['planner'] },
  'other route': { agents: ['researcher', 'payer'] },
  wider: { max: 200 },
  narrower: { max: 15 },
};
const SIGNERS = { dana: keys.dana, erin, stranger: keys.stranger };
const APPROVERS = { dana: ['alice'], erin: ['bob'] };

const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const among = (...values) => fc.constantFrom(...values);
const mostly = (usual, ...rest) => weighted([5, among(usual)], [1, among(...rest)]);
const operation = (name, members) => fc.record({ name: among(name), ...members }, { noNullPrototype: true });

const party = mostly(...Object.keys(PARTIES));
// Counted back from the newest instance. One that is out of range is an unknown id.
const target = weighted([6, among(0)], [3, among(1, 2, 3)]);
const replayed = weighted([12, among(false)], [1, among(true)]);
const client = mostly('api-1', 'api-2');
const operations = weighted(
  [10, operation('submit', { party, amount: among(10, 20, 30), replayed })],
  [
    14,
    operation('release', {
      target,
      party,
      client,
      replayed,
      original: fc.boolean(),
      candidate: mostly(undefined, 10, 20),
    }),
  ],
  [
    11,
    operation('dispose', {
      target,
      verb: weighted([2, among('approve')], [1, among('reject', 'defer', 'request-changes')]),
      signer: mostly(...Object.keys(SIGNERS)),
    }),
  ],
  [6, operation('report', { target, client, outcome: among('executed', 'failed', 'indeterminate') })],
  [4, operation('settle', { target, outcome: among('executed', 'failed') })],
  [
    4,
    operation('wait', { seconds: among(1, OUTCOME_WITHIN - 1, OUTCOME_WITHIN, HOLD_FOR - OUTCOME_WITHIN, HOLD_FOR) }),
  ],
  [3, operation('carryOut', { amount: among(10, 20, 30), seconds: among(0, OUTCOME_WITHIN) })],
  [1, operation('promote', { term: among(30, 100, 10_000) })],
  [1, operation('demote')],
  [1, operation('revoke', { target })],
  [1, operation('impose', { user: among('alice', 'bob'), level: among(IN, 'none') })],
  [3, operation('lift')],
);

/** Does each operation to the verifier and to the model. */
class Run {
  ceilings = [];
  level = IN;
  serial = 0;

  constructor(desk, model, reached, watched) {
    Object.assign(this, { desk, model, reached, watched });
  }

  async agree(name, expected, answer) {
    const verdict = await this.desk.verdict(answer);
    expect(expected === 'refuse' ? answer.decision : verdict).toBe(expected);
    this.reached.add(`${name} ${expected}`);
  }

  instance(back) {
    return this.model.instances.at(-1 - back);
  }

  mint(base, name) {
    const path = { ...base, ...PARTIES[name], tokenId: `token-${this.serial++}`, issuedAt: this.model.now };
    const hops = path.agents.map((agent, depth) => ({
      holder: keys[agent],
      entry: delegation([{ key: 'amount', max: path.max }]),
      claims: {
        sub: path.user,
        skill: path.skill,
        tier: path.tier,
        client_id: agent,
        jti: depth === 0 ? path.tokenId : `${path.tokenId}-child`,
        iat: path.issuedAt,
        exp: path.issuedAt + 86_400,
      },
    }));
    return { ...path, chain: this.desk.chain(hops) };
  }

  /** A replay reuses the id of the last proof by the same key, if no time has passed since. */
  proofId(path, isReplay) {
    const prefix = `${path.agents.at(-1)}-${this.model.now}-`;
    const last = this.model.spentProofs.findLast((id) => id.startsWith(prefix));
    return (isReplay && last) || prefix + this.serial++;
  }

  async submit({ party: name, amount, replayed: isReplay }) {
    const path = this.mint(ALICE, name);
    const jti = this.proofId(path, isReplay);
    const { answer: expected, instance } = this.model.submit(path, amount, jti);
    const answer = await this.desk.submit(path.chain, { ...paying(amount), claims: { jti } });
    await this.agree('submit', expected, answer);
    if (instance?.id) this.reached.add('submit joined');
    if (instance) expect(answer.id).toBe((instance.id ??= answer.id));
  }

  async release({ target: back, party: name, client: identity, replayed: isReplay, original, candidate }) {
    const instance = this.instance(back);
    const path = instance && original && name === 'rightful' ? instance.path : this.mint(instance?.path ?? ALICE, name);
    const jti = this.proofId(path, isReplay);
    const options = { ...(candidate && paying(candidate)), claims: { jti }, client: { identity } };
    const answer = await this.desk.release(instance?.id ?? UNKNOWN_ID, path.chain, options);
    const expected = this.model.release(instance, path, candidate, jti, identity);
    await this.agree('release', expected, answer);
    expect(answer.call?.arguments.amount).toBe(expected === 'allow' ? instance.amount : undefined);
    if (expected === 'closed') expect([answer.state, answer.outcome]).toEqual([instance.state, instance.outcome]);
  }

  async dispose({ target: back, verb, signer }) {
    const instance = this.instance(back);
    const hold = instance
      ? (instance.shown ??= await this.desk.verifier.hold(instance.id))
      : { id: UNKNOWN_ID, frozen: '' };
    const answer = await this.desk.verifier.dispose(this.desk.sign(verb, hold, { key: SIGNERS[signer] }));
    await this.agree('dispose', this.model.dispose(instance, verb, signer), answer);
  }

  async report({ target: back, outcome, client: identity }) {
    const instance = this.instance(back);
    const answer = await this.desk.verifier.report(instance?.id ?? UNKNOWN_ID, outcome, { identity });
    await this.agree('report', this.model.report(instance, outcome, identity), answer);
  }

  async settle({ target: back, outcome }) {
    const instance = this.instance(back);
    const answer = await this.desk.verifier.settle(instance?.id ?? UNKNOWN_ID, outcome, 'olga');
    await this.agree('settle', this.model.settle(instance, outcome), answer);
  }

  /** The rightful steps in a row, which chance alone would seldom take. */
  async carryOut({ amount, seconds }) {
    await this.submit({ party: 'rightful', amount });
    await this.dispose({ target: 0, verb: 'approve', signer: 'dana' });
    await this.release({ target: 0, party: 'rightful', client: 'api-1' });
    await this.wait({ seconds });
  }

  /** In a run that nobody watches, a deadline is first noticed by whichever operation meets it. */
  async wait({ seconds }) {
    this.desk.clock.now += seconds;
    this.model.wait(seconds);
    if (this.watched) await Promise.all(this.model.instances.map(({ id }) => this.desk.verifier.hold(id)));
  }

  /** Time passes after each record, so that the next is dated later and new chains are clear of the skew. */
  async append(entry) {
    await this.desk.append(entry);
    await this.wait({ seconds: this.model.skew + 1 });
  }

  async promote({ term }) {
    const [from, now] = [this.level, this.desk.elapsed()];
    if (from === OUT) return;
    this.level = from === IN ? ON : OUT;
    this.model.promote(this.model.now + term);
    await this.append(step('promotion', from, this.level, now, { certifiedUntil: at(now + term) }));
  }

  async demote() {
    const from = this.level;
    this.level = IN;
    this.model.demote();
    await this.append(step('demotion', from, IN, this.desk.elapsed()));
  }

  async revoke({ target: back }) {
    const tokenId = this.instance(back)?.path.tokenId ?? 'never-issued';
    this.model.revoke(tokenId);
    await this.append(record('revocation', { tokenId, ts: at(this.desk.elapsed()) }));
  }

  async impose({ user, level }) {
    const entry = record('ceiling', { user, level, ts: at(this.desk.elapsed()) });
    this.ceilings.push({ user, ceiling: sha256Hex(entry.record) });
    this.model.impose(user, level);
    await this.append(entry);
  }

  async lift() {
    if (this.ceilings.length === 0) return;
    this.model.liftNewest();
    await this.append(record('lift', { ...this.ceilings.pop(), ts: at(this.desk.elapsed()) }));
  }

  async compareStates() {
    const standings = (list) => list.map(({ id, state, outcome = '' }) => `${id} ${state} ${outcome}`).sort();
    expect(standings((await this.desk.verifier.holds()).holds)).toEqual(standings(this.model.instances));
    for (const { state } of this.model.instances) this.reached.add(`state ${state}`);
  }

  async compareHistories() {
    for (const { id, state, touched = false } of this.model.instances) {
      const hold = await this.desk.verifier.hold(id);
      if (state === 'pending' || state === 'approved') expect(hold.touched).toBe(touched);
      expect(await this.desk.consumptions(id)).toEqual(state === 'released' || state === 'rejected' ? [state] : []);
      const decisions = (await this.desk.story(id)).map(({ decision }) => decision);
      expect(decisions.filter((made) => made === 'allow')).toHaveLength(state === 'released' ? 1 : 0);
      expect(decisions.filter((made) => made === 'expired')).toHaveLength(state === 'expired' ? 1 : 0);
    }
  }
}

const MUST_REACH = {
  state: 'pending approved released rejected expired',
  submit: 'allow hold joined too_many_holds proof_spent stopped',
  release: `allow hold closed unknown_instance principal_mismatch authority_differs call_differs authority_touched
    proof_spent`,
  dispose: 'pending approved rejected wrong_state not_entitled signature_invalid authority_touched unknown_instance',
  report: 'executed failed indeterminate not_entitled wrong_state unknown_instance',
  settle: 'executed failed wrong_state unknown_instance',
};

test('the verifier answers as the model does, and the runs reach every state and answer', async () => {
  const reached = new Set();
  const histories = fc.array(operations, { maxLength: 120, size: 'max' });
  const property = fc.property(histories, fc.boolean(), async (history, watched) => {
    const cap = watched ? 2 : 1000;
    const desk = await openDesk({
      action: { holdFor: HOLD_FOR, outcomeWithin: OUTCOME_WITHIN },
      approvers: Object.entries(APPROVERS).map(([name, users]) => approver(SIGNERS[name], { users })),
      limits: { openHolds: cap },
    });
    const granted = { ...ALICE, agents: ['planner'] };
    const model = new ApprovalModel({
      now: NOW,
      granted,
      holdFor: HOLD_FOR,
      outcomeWithin: OUTCOME_WITHIN,
      cap,
      skew: desk.config.clock.skewSeconds,
      approvers: APPROVERS,
    });
    const run = new Run(desk, model, reached, watched);
    try {
      await desk.append(bootstrap(IN));
      for (const next of history) {
        await run[next.name](next);
        await run.compareStates();
      }
      await run.compareHistories();
    } finally {
      await desk.verifier.close();
    }
  });
  await fc.assert(property, { numRuns: 36, plugins: [fc.unbiased()], endOnFailure: true });

  const wanted = Object.entries(MUST_REACH).flatMap(([name, list]) =>
    list.split(/\s+/).map((item) => `${name} ${item}`),
  );
  expect(wanted.filter((item) => !reached.has(item))).toEqual([]);
});
