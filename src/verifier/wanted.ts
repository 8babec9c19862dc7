/** Values that are asked for one by one, and fetched together. */
export class Wanted<T> {
  private readonly values = new Map<string, T>();
  private wanted = new Set<string>();

  want(key: string): void {
    if (!this.values.has(key)) this.wanted.add(key);
  }

  async load(fetch: (keys: string[]) => Promise<Iterable<readonly [string, T]>>, absent: T): Promise<void> {
    if (this.wanted.size === 0) return;
    const keys = [...this.wanted];
    this.wanted = new Set();
    for (const key of keys) this.values.set(key, absent);
    for (const [key, value] of await fetch(keys)) this.values.set(key, value);
  }

  /** Never a default: a grant that was not fetched must not pass for one that has no records. */
  get(key: string): T {
    const value = this.values.get(key);
    if (value === undefined) throw new Error('a decision read something that was not fetched');
    return value;
  }

  set(key: string, value: T): void {
    this.values.set(key, value);
  }
}
