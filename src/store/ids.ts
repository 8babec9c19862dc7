import { randomUUID } from 'node:crypto';

/** 32 hex digits. The time comes first, so that an index of them only ever grows at its end; the rest is random. */
export function newId(): string {
  const random = randomUUID();
  return Date.now().toString(16).padStart(12, '0') + random.slice(0, 8) + random.slice(-12);
}

export function isId(text: string): boolean {
  return /^[0-9a-f]{32}$/.test(text);
}
