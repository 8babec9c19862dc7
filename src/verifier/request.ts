// A call or a release before the lock is taken: its signatures are checked, and what the log may keep of it is chosen.
import type { Content, KeptPresentation } from '../audit/kept.js';
import { keepInputs, type Presented } from '../audit/kept-inputs.js';
import type { Reading } from '../core/decide.js';
import { fail } from '../core/fault.js';
import type { Policy } from '../core/policy.js';
import { quote } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import type { Admit } from '../evaluator/engine.js';
import type { Client } from './api.js';
import type { Deployment } from './deployment.js';
import { unavailableIfUnsure } from './key-lookup.js';
import type { Passage } from './passage.js';

export interface Asker {
  readonly client: Client;
  /** Only at a gate. */
  readonly passage: Passage | undefined;
}

/** Nothing in it can be changed by the caller any more. */
export interface ReadRequest extends Asker {
  readonly reading: Reading;
  readonly kept: KeptPresentation;
  readonly contents: readonly Content[];
}

export function admitting({ identity, recipients, capabilities }: Client): Admit {
  return ({ capability, recipient }) => {
    if (recipients?.includes(recipient) === false)
      fail('not_entitled', `the client ${quote(identity)} does not act for ${quote(recipient)}`);
    if (capabilities?.includes(capability) === false)
      fail('not_entitled', `the client ${quote(identity)} does not run ${quote(capability)}`);
  };
}

export function readRequest(
  presented: Presented,
  reading: Reading,
  { client, passage }: Asker,
  policy: Policy,
  now: Instant,
): ReadRequest {
  const contents: Content[] = [];
  return { client, passage, reading, kept: keepInputs(presented, reading, policy, now, contents), contents };
}

/** If a new key turns up, the deployment is outdated, and the committer sends the request back to be read under the next. */
export async function afterKeyLookup(request: ReadRequest, { trust }: Deployment): Promise<ReadRequest> {
  const { call, paths } = request.reading;
  return { ...request, reading: { call, paths: unavailableIfUnsure(paths, await trust.lookForKeys(paths)) } };
}
