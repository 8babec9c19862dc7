import Big from 'big.js';

// A constructor of our own, so that a host program's settings on the shared one cannot reach us.
export const Decimal = Big();
export type Decimal = Big;

export const DECIMAL_STRING = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const LONGEST = 400;

/** Plain decimal notation only: an exponent, a sign of `+` or a leading zero reads differently from tool to tool. */
export function parseDecimal(value: unknown): Decimal | undefined {
  return typeof value === 'string' && value.length <= LONGEST && DECIMAL_STRING.test(value)
    ? new Decimal(value)
    : undefined;
}

/** Whether `value`, printed again, denotes exactly the number that was written. */
export function survivesDouble(written: string, value: number): boolean {
  // A double holds any fifteen digits, short of its extremes.
  if (written.length <= 15 && Math.abs(value) > 1e-300 && Math.abs(value) < 1e300) return true;
  return Number.isFinite(value) && new Decimal(written).eq(value);
}
