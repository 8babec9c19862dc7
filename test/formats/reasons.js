// Ways to say why a path must break.
import { expect, onTestFinished, vi } from 'vitest';
import { config, judge } from '../support/world.js';

/** `valid`, or why a lone path is not. */
export const verdict = (presented, options) => judge([presented], options).paths[0].reason ?? 'valid';

/** Matches a reason with this code, whose message holds `words`. */
export const because = (code, words, rest) =>
  expect.objectContaining({ code, message: expect.stringContaining(words), ...rest });

export const limited = (limits) => ({ config: config({ limits }) });

/** What `act` throws. */
export function thrown(act) {
  try {
    act();
  } catch (error) {
    return error;
  }
}

/** A spy that ends with the test. */
export function watch(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}
