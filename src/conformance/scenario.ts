// Plays one scenario against a service, up to the first step that diverges.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../crypto/hash.js';
import { checkReplies, replyText } from './answers.js';
import { type Chain, lookUp } from './cast.js';
import { type Divergence, shown } from './compare.js';
import { NoReply, type Reply, type Server } from './server.js';
import type { Call, Scenario, Step } from './steps.js';

type Request = Exclude<Step, { do: 'wait' }>;

class Play {
  /** Names are new in each play, so that plays share no grant and no hold. */
  private readonly run = randomUUID();
  private readonly chains: Record<string, Chain> = {};
  private readonly proofs: Record<string, string> = {};
  private readonly holds: Record<string, { id: string; call: Call }> = {};
  private refusal: Reply | undefined;

  constructor(
    private readonly server: Server,
    { authorities }: Scenario,
  ) {
    for (const [name, one] of Object.entries(authorities)) this.chains[name] = server.cast.mint(this.filled(one));
  }

  async take(written: Request): Promise<Divergence | undefined> {
    const step = this.filled(written);
    const replies = await Promise.all(this.send(step));
    const [first] = replies as [Reply];
    if (step.expect.uniform) this.refusal ??= first;
    const divergence = checkReplies(step.expect, replies, this.refusal);
    if (divergence || step.do !== 'call' || step.hold === undefined) return divergence;

    const id = first.body.id as string;
    const { id: earlier } = (this.holds[step.hold] ??= { id, call: step.call });
    if (earlier !== id) return { expected: `the open hold ${shown(earlier)}`, got: replyText(first) };
    const sharing = Object.values(this.holds).filter((hold) => hold.id === id);
    return sharing.length > 1 ? { expected: 'a new hold', got: `the earlier hold ${shown(id)}` } : undefined;
  }

  private filled<T>(value: T): T {
    const fill = (_: string, hold?: string): string => (hold ? lookUp(this.holds, hold).id : this.run);
    return JSON.parse(JSON.stringify(value), (_, member: unknown) =>
      typeof member === 'string' ? member.replace(/\{run\}|\{hold:(\w+)\}/g, fill) : member,
    ) as T;
  }

  private send(step: Request): Promise<Reply>[] {
    const { server } = this;
    switch (step.do) {
      case 'call':
        return [server.post('/v1/calls', this.presented(step, step.call), step.client)];
      case 'release': {
        const covered = step.call ?? lookUp(this.holds, step.hold).call;
        // All are signed before any is sent, so that they do arrive together.
        const bodies = Array.from({ length: step.times }, () => this.presented(step, covered));
        return bodies.map((body) => server.post(`${this.route(step.hold)}/release`, body, step.client));
      }
      case 'outcome':
        return [server.post(`${this.route(step.hold)}/outcome`, { outcome: step.outcome }, step.client)];
      case 'record':
        return [server.post('/v1/records', server.cast.record(step.record, step.key, step.age), step.client)];
      case 'dispose':
        return [this.dispose(step)];
    }
  }

  private route(hold: string): string {
    return `/v1/holds/${encodeURIComponent(lookUp(this.holds, hold).id.toWellFormed())}`;
  }

  private presented(step: Step & { do: 'call' | 'release' }, covered: Call): object {
    const { cast } = this.server;
    const paths = step.paths.map((name) => {
      const chain = lookUp(this.chains, name);
      if (step.proof !== 'reused') this.proofs[name] = cast.prove(chain, covered, step.prover);
      return { format: chain.format, tokens: chain.tokens, proof: lookUp(this.proofs, name) };
    });
    return { call: step.call, paths, request: cast.secrets.request };
  }

  private async dispose({ hold, over = hold, verb, note, key, signer }: Step & { do: 'dispose' }): Promise<Reply> {
    const read = await this.server.read(this.route(over));
    const { frozen } = read.body;
    if (typeof frozen !== 'string') throw new NoReply(`no frozen call when the approver read it: ${replyText(read)}`);
    const claims = {
      verb,
      instance: lookUp(this.holds, hold).id,
      frozen: sha256(frozen, 'hex'),
      ...(note && { note }),
    };
    const disposition = this.server.cast.disposition(claims, key, signer);
    return this.server.post(`${this.route(hold)}/dispositions`, { disposition });
  }
}

/** `silent` says that the service did not answer, and may be gone. */
export async function playScenario(
  server: Server,
  scenario: Scenario,
): Promise<(Divergence & { silent?: true }) | undefined> {
  const play = new Play(server, scenario);
  for (const [index, step] of scenario.steps.entries()) {
    if (step.do === 'wait') {
      await sleep(step.seconds * 1000, undefined, { signal: server.stop });
      continue;
    }
    const where = `${index + 1} of ${scenario.steps.length}, ${step.do === 'dispose' ? step.verb : step.do}`;
    try {
      const divergence = await play.take(step);
      if (divergence) return { ...divergence, step: where };
    } catch (error) {
      if (!(error instanceof NoReply)) throw error;
      return { expected: step.expect.answer.join(' or '), got: error.message, step: where, silent: true };
    }
  }
  return undefined;
}
