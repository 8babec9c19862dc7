import { compilePolicy } from '../config/compile.js';
import { checked, InputError } from '../config/input-error.js';
import { type CheckedConfig, configSchema } from '../config/schema.js';
import { type Reading, readPaths } from '../core/decide.js';
import { type Call, checkCall, type PresentedCall } from '../core/inputs/call.js';
import type { HttpRequest, Path } from '../core/path.js';
import type { Policy } from '../core/policy.js';
import type { Instant } from '../encoding/time.js';
import { PathReader } from '../formats/path-reader.js';
import { entryTypesOf, type Extensions, formatsWith } from './extensions.js';
import type { KeySet } from '../config/key-sets.js';
import type { Fault } from '../core/fault.js';
import { examineTokens } from '../core/rules/fail-closed-per-path.js';

/** A call and the authority that it claims. */
export interface Presentation {
  readonly call: PresentedCall;
  /** A list of `PresentedPath`. It comes from the caller, so anything else is a refusal and never an error. */
  readonly paths: unknown;
  /** What a DPoP proof is checked against. */
  readonly request?: HttpRequest | undefined;
}

/** Throws a fault unless whoever asks may act for this call. */
export type Admit = (call: Pick<PresentedCall, 'capability' | 'recipient'>) => void;

/** A configuration joined to its formats: the part of evaluation that needs no stored state. */
export class Engine {
  readonly config: CheckedConfig;
  readonly policy: Policy;
  readonly reader: PathReader;

  /** @throws InputError */
  constructor(
    config: unknown,
    readonly extensions: Extensions = {},
    readonly keySets: readonly KeySet[] = [],
  ) {
    const formats = formatsWith(extensions);
    const types = entryTypesOf(extensions);
    try {
      this.config = checked(configSchema, config);
      this.policy = compilePolicy(this.config, [...formats.keys()], keySets);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(error.problems.map(({ at, message }) => ({ at: ['config', ...at], message })));
    }
    this.reader = new PathReader(this.policy, formats, types);
  }

  /** The same configuration, with the published key sets that are usable now. */
  with(keySets: readonly KeySet[]): Engine {
    return new Engine(this.config, this.extensions, keySets);
  }

  /** The part of judging a path that needs no call: whether its tokens are good for `recipient` now. */
  recognise(paths: unknown, recipient: string, instant: Instant): readonly (Path | Fault)[] {
    const { policy } = this;
    const recognised = (presented: unknown): Path => {
      const path = this.reader.asIfProven(presented, recipient, instant);
      examineTokens(path, recipient, instant, policy);
      return path;
    };
    return readPaths(policy, () => recipient, paths, recognised).paths;
  }

  read({ call, paths, request }: Presentation, admit?: Admit): Reading {
    const checkedCall = (): Call => {
      admit?.(call);
      return checkCall(call, this.policy);
    };
    return readPaths(this.policy, checkedCall, paths, (path, proven) => this.reader.read(path, proven, request));
  }
}
