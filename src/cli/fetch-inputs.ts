import type { Engine } from '../evaluator/engine.js';
import { formatInstant, type Instant } from '../encoding/time.js';
import type { FetchedInputs } from '../evaluator/shapes.js';
import { Trust } from '../verifier/trust.js';

/** Fetches each source once, as a service would at start-up, and gives what it got in the shape of `inputs`. */
export async function fetchInputs(engine: Engine, folder: string, instant: Instant): Promise<FetchedInputs> {
  const quiet = (): undefined => undefined;
  const now = (): Instant => Date.now() * 1000;
  const trust = new Trust(engine, {
    folder,
    now,
    log: { info: quiet, warn: quiet, error: quiet },
    checkNewest: () => Promise.resolve(),
  });
  await trust.start();
  trust.stop();
  const asOf = formatInstant(instant);
  const sources = [...engine.policy.domains.values()].flatMap(({ statusLists }) => [...statusLists.values()]);
  return {
    keySets: trust.at(now()).engine.keySets.map((set) => ({ ...set, keys: [...set.keys], asOf })),
    statusLists: sources.flatMap((source) => {
      const held = trust.list(source);
      return typeof held === 'string' ? [] : { uri: source.uri, asOf, token: held.token.text() };
    }),
  };
}
