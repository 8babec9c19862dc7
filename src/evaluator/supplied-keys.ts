// The published key sets in the `inputs` of one call.
import type * as z from 'zod';
import { InputError } from '../config/input-error.js';
import { type KeySet, signingKeys } from '../config/key-sets.js';
import { attempt, Fault } from '../core/fault.js';
import type { KeySource, Policy } from '../core/policy.js';
import type { Instant } from '../encoding/time.js';
import type { Engine } from './engine.js';
import type { fetchedInputs } from './shapes.js';

type Supplied = NonNullable<z.output<typeof fetchedInputs>['keySets']>;

interface Fresh extends Omit<Supplied[number], 'asOf'> {
  readonly index: number;
  readonly kind: KeySource['kind'];
}

function problem(index: number, message: string): InputError {
  return new InputError([{ at: ['inputs', 'keySets', index], message }]);
}

function freshAmong({ domains, skew }: Policy, supplied: Supplied, instant: Instant): Fresh[] {
  return supplied.flatMap(({ domain, source, asOf, keys }, index) => {
    const configured = domains.get(domain)?.keySources.find(({ name }) => name === source);
    if (!configured) throw problem(index, 'is not a key source of a configured domain');
    const isStale = instant >= asOf + configured.maxAge || asOf > instant + skew;
    return isStale ? [] : { index, kind: configured.kind, domain, source, keys };
  });
}

function imported({ index, kind, domain, source, keys }: Fresh): KeySet {
  try {
    return { domain, source, keys: signingKeys({ keys }, kind, domain) };
  } catch (error) {
    throw problem(index, (error as Error).message);
  }
}

/** What an engine has verified is remembered for as long as the fresh sets hold the same keys. */
export function enginesFor(configured: Engine): (supplied: Supplied, instant: Instant) => Engine {
  let last = { written: '', engine: configured };
  return (supplied, instant) => {
    const fresh = freshAmong(configured.policy, supplied, instant);
    if (fresh.length === 0) return configured;
    const written = attempt(() => JSON.stringify(fresh));
    if (written instanceof Fault) throw new InputError([{ at: ['inputs', 'keySets'], message: 'is not JSON' }]);
    if (written !== last.written) {
      const keySets = fresh.map(imported);
      const isSame = JSON.stringify(keySets) === JSON.stringify(last.engine.keySets);
      last = { written, engine: isSame ? last.engine : configured.with(keySets) };
    }
    return last.engine;
  };
}
