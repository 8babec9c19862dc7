// The two ways in which the model stops judging a path.
export const BROKEN = Symbol('broken');
export const UNAVAILABLE = Symbol('unavailable');

/** The path is broken unless this holds. */
export function must(condition) {
  if (!condition) throw BROKEN;
}

/** The path cannot be judged without this input. */
export function need(input) {
  if (input === undefined || input === false) throw UNAVAILABLE;
  return input;
}
