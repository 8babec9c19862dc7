/** One request's way through a gate, which may take a hold and then a release. The verifier fills it in. */
export interface Passage {
  /** The proofs that its hold spent. */
  readonly spent: Set<string>;
  /** It was refused for faults that its caller could work out alone. */
  evident: boolean;
  /** It was refused although some path's tokens were seen to be good. */
  recognised: boolean;
}

export function newPassage(): Passage {
  return { spent: new Set(), evident: false, recognised: false };
}
