import { InputError } from '../config/input-error.js';
import { Fault } from '../core/fault.js';
import type { PresentedCall } from '../core/inputs/call.js';
import type { HttpRequest } from '../core/path.js';
import { peekJws } from '../formats/peek.js';
import type { PresentedPath } from '../formats/presented-path.js';
import type { Jwk } from '../issue/keys.js';
import { prove } from '../issue/prove.js';

function isBearer({ format, tokens }: PresentedPath): boolean {
  const jws = format === 'oauth' ? peekJws(tokens[0] ?? '') : undefined;
  return jws !== undefined && (jws instanceof Fault || jws.claims.cnf === undefined);
}

/** Gives each path that is bound to a key a fresh proof. One that cannot be proven is left out, unless all are. */
export function proven(
  paths: readonly PresentedPath[],
  key: Jwk | undefined,
  call: PresentedCall | undefined,
  request: HttpRequest,
): PresentedPath[] {
  const errors: unknown[] = [];
  const made = paths.flatMap((path) => {
    try {
      if (isBearer(path)) return { format: path.format, tokens: path.tokens };
      if (!key) throw new InputError("the path is bound to a key, and the agent's key was not given");
      return prove({ path, key, call, request });
    } catch (error) {
      errors.push(error);
      return [];
    }
  });
  if (made.length === 0 && errors.length > 0) throw errors[0];
  return made;
}
