/** Microseconds since the epoch, because two ledger records may be one microsecond apart. */
export type Instant = number;
/** Microseconds. */
export type Duration = number;

export const SECOND: Duration = 1_000_000;

const RFC_3339 =
  /^(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[Tt]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|(?<=59:)60)(?:\.(\d+))?(?:[Zz]|([+-])([01]\d|2[0-3]):([0-5]\d))$/;

export function parseInstant(text: string): Instant | undefined {
  const match = RFC_3339.exec(text);
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second, fraction = '', sign, zoneHour, zoneMinute] = match;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCDate() !== Number(day)) return undefined;
  const zone = sign ? (sign === '-' ? -1 : 1) * (Number(zoneHour) * 60 + Number(zoneMinute)) : 0;
  const seconds = date.getTime() / 1000 + (Number(hour) * 60 + Number(minute) - zone) * 60 + Number(second);
  return seconds * SECOND + Number(fraction.slice(0, 6).padEnd(6, '0'));
}

export function formatInstant(instant: Instant): string {
  const seconds = Math.floor(instant / SECOND);
  const date = new Date(seconds * 1000);
  if (Number.isNaN(date.getTime())) return `${seconds} s after 1970`;
  const micros = Math.max(0, instant - seconds * SECOND);
  return `${date.toISOString().slice(0, -5)}${micros ? `.${String(micros).padStart(6, '0')}` : ''}Z`;
}

export function fromSeconds(seconds: number): Instant {
  return Math.round(seconds * SECOND);
}
