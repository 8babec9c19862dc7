// Slow, plain readings that share no code with the product.

/** A decimal as `digits` times ten to the `power`, in lowest terms. */
export function rational(text) {
  const [mantissa, exponent = '0'] = text.toLowerCase().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  let [digits, power] = [BigInt(whole + fraction), BigInt(exponent) - BigInt(fraction.length)];
  if (digits === 0n) return { digits, power: 0n };
  for (; digits % 10n === 0n; power++) digits /= 10n;
  return { digits, power };
}

export function compare(a, b) {
  const least = a.power < b.power ? a.power : b.power;
  return Math.sign(Number(a.digits * 10n ** (a.power - least) - b.digits * 10n ** (b.power - least)));
}

export function survives(text) {
  if (!Number.isFinite(Number(text))) return false;
  const [written, printed] = [rational(text), rational(String(Number(text)))];
  return written.digits === printed.digits && written.power === printed.power;
}

export const hasLoneSurrogate = (text) => [...text].some((point) => point.codePointAt(0) >> 11 === 0xd800 >> 11);
export const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** The syntax tree of a text that `JSON.parse` accepts, or nothing. Repeated members are kept. */
export function treeOf(text) {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const tokens = [...text.matchAll(/"(?:[^"\\]|\\[^])*"|[[\]{}]|[\w.+-]+/g)];
  let next = 0;
  const read = () => {
    const { 0: token, index } = tokens[next++];
    if (token !== '[' && token !== '{') return { text: token };
    const children = [];
    while (!']}'.includes(tokens[next][0])) {
      children.push(token === '{' ? { name: JSON.parse(tokens[next++][0]), ...read() } : read());
    }
    return { text: text.slice(index, tokens[next++].index + 1), children };
  };
  return read();
}

/** The first thing in a tree that a strict reader refuses. */
export function flawIn({ text, children }, depthLeft) {
  if (!children) return text[0] === '"' && hasLoneSurrogate(JSON.parse(text)) ? 'lone_surrogate' : undefined;
  if (depthLeft === 0) return 'too_deep';
  for (const [index, child] of children.entries()) {
    if (text[0] === '{' && hasLoneSurrogate(child.name)) return 'lone_surrogate';
    if (text[0] === '{' && children.findIndex(({ name }) => name === child.name) < index) return 'duplicate_member';
    const flaw = flawIn(child, depthLeft - 1);
    if (flaw) return flaw;
  }
  return undefined;
}

/** `{ value }` or `{ flaw }`, for bytes or text. */
export function strictJson(source, depth = 512) {
  const text = source.toString();
  if (typeof source !== 'string' && !Buffer.from(text).equals(source)) return { flaw: 'utf8' };
  const tree = treeOf(text);
  const flaw = tree ? flawIn(tree, depth) : 'syntax';
  return flaw ? { flaw } : { value: JSON.parse(text) };
}

/** RFC 4648 with no spare bit set: `+/` with padding, or `-_` without. */
export function base64(text, lastTwo) {
  if (typeof text !== 'string' || (lastTwo === '+/' && text.length % 4 !== 0)) return undefined;
  const alphabet = `ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789${lastTwo}`;
  const bytes = [];
  let [spare, bits] = [0, 0];
  for (const letter of lastTwo === '+/' ? text.replace(/==?$/, '') : text) {
    if (!alphabet.includes(letter)) return undefined;
    spare = spare * 64 + alphabet.indexOf(letter);
    if ((bits += 6) >= 8) bytes.push(spare >> (bits -= 8));
    spare %= 1 << bits;
  }
  return bits < 6 && spare === 0 ? Buffer.from(bytes) : undefined;
}

/** RFC 3339 as BigInt microseconds, or the reason why it is none. A 60th second may follow any 59th minute. */
export function microseconds(text) {
  const shape = text.replace(/[0-9]/g, '0');
  if (!/^0000-00-00[Tt]00:00:00(\.0+)?([Zz]|[+-]00:00)$/.test(shape)) return 'syntax';
  const [year, month, day, hour, minute, second, ...rest] = text.match(/[0-9]+/g);
  const fraction = text[19] === '.' ? rest.shift() : '';
  const [y, m, d, h, min, s, zoneHour = 0n, zoneMinute = 0n] = [year, month, day, hour, minute, second, ...rest].map(
    BigInt,
  );
  const isLeap = y % 400n === 0n || (y % 4n === 0n && y % 100n !== 0n);
  const lengths = [31n, isLeap ? 29n : 28n, 31n, 30n, 31n, 30n, 31n, 31n, 30n, 31n, 30n, 31n];
  if (m < 1n || m > 12n || d < 1n || d > lengths[Number(m) - 1]) return 'date';
  if (h > 23n || min > 59n || s > (min === 59n ? 60n : 59n)) return 'time';
  if (zoneHour > 23n || zoneMinute > 59n) return 'zone';
  const daysBefore = (until) => until * 365n + (until + 3n) / 4n - (until + 99n) / 100n + (until + 399n) / 400n;
  const days = lengths.slice(0, Number(m) - 1).reduce((a, b) => a + b, daysBefore(y) - daysBefore(1970n) + d - 1n);
  const zone = (zoneHour * 60n + zoneMinute) * (text.at(-6) === '-' ? -1n : 1n);
  return (((days * 24n + h) * 60n + min - zone) * 60n + s) * 1_000_000n + BigInt(`${fraction}000000`.slice(0, 6));
}
