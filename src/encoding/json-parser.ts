import { survivesDouble } from './decimal.js';
import { type Json, type JsonObject, NumberText } from './json.js';
import { quote } from './text.js';

export type JsonErrorKind = 'syntax' | 'non_finite' | 'duplicate_member' | 'lone_surrogate' | 'too_deep' | 'too_many';

export class JsonError extends Error {
  constructor(
    readonly kind: JsonErrorKind,
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** A value, and the facts about its spelling that token formats rule on. */
export interface Parsed {
  readonly value: Json;
  /** The text is already in RFC 8785 form. Never set in a `JsonText`: finding out means writing its strings again. */
  readonly canonical: boolean;
  /** Every number survives a trip through a double. */
  readonly exact: boolean;
  /** How deep its arrays and objects nest. */
  readonly depth: number;
  /** The greatest magnitude of any number. */
  readonly largest: number;
  /** The top-level members that are numbers written with a fraction or an exponent, or past the safe integers. */
  readonly floats: readonly string[];
}

/** JSON as it was sent, with what it parsed to. Text that is ambiguous is held with its error, and harms nothing else. */
export class JsonText {
  constructor(
    readonly text: string,
    private read?: Parsed | JsonError,
  ) {}

  /** Not before it is needed, so that text which is too long is refused unread. */
  get parsed(): Parsed | JsonError {
    return (this.read ??= readJson(this.text).parsed);
  }
}

/** Names the parts of a document to deliver as `JsonText`. `[plan]` applies to each item of an array. */
export type Containment = true | readonly [Containment] | { readonly [member: string]: Containment };

/** The parser's own bound, which keeps its recursion safe. No configured limit may exceed it. */
export const MAX_JSON_DEPTH = 512;

// eslint-disable-next-line no-control-regex -- JSON forbids exactly these in a string
const NOT_PLAIN = /[\\\x00-\x1f\ud800-\udfff]/g;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const NON_FINITE = /NaN|-?Infinity/y;
/** What a contained part costs to build, in values. */
const CONTAINED_COST = 64;
/** A double holds every decimal of this many digits, and prints it as it was written. */
const SAFE_DIGITS = 15;
const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** For the ten bytes of `{"1023":0}` V8 would lay out a thousand slots, unless it has seen a far larger index first. */
function makeSparse(object: JsonObject): true {
  const largestIndex = 2 ** 32 - 2;
  object[largestIndex] = null;
  return Reflect.deleteProperty(object, largestIndex) as true;
}

/** RFC 8259, less what parsers disagree on: repeated members, lone surrogates and rounded numbers. */
class Parser implements Parsed {
  value: Json = null;
  canonical = false;
  exact = true;
  depth = 0;
  largest = 0;
  floats: string[] = [];
  private lastWasFloat = false;

  constructor(
    private readonly text: string,
    private readonly maxDepth: number,
    private valuesLeft: number,
    private at = 0,
    /** No escape, control character or surrogate lies before this offset, so strings there are plain slices. */
    private plainUntil = -1,
  ) {}

  document(plan: Containment | undefined, findsCanonical: boolean): Parsed {
    this.canonical = findsCanonical;
    this.value = this.any(0, plan);
    this.peek();
    if (this.at < this.text.length) this.unexpected();
    return this;
  }

  private any(depth: number, plan: Containment | undefined): Json {
    const code = this.peek();
    if ((this.valuesLeft -= plan === true ? CONTAINED_COST : 1) < 0)
      this.fail('too_many', 'it holds more values than any call may');
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- only where the caller asked
    if (plan === true) return this.contained();
    if (code === QUOTE) return this.string();
    if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (depth >= this.maxDepth) this.fail('too_deep', `nested more than ${this.maxDepth} deep`);
      if (depth >= this.depth) this.depth = depth + 1;
      this.at++;
      return code === OPEN_OBJECT ? this.object(depth + 1, plan) : this.array(depth + 1, plan);
    }
    if (code === 0x74) return this.literal('true', true);
    if (code === 0x66) return this.literal('false', false);
    if (code === 0x6e) return this.literal('null', null);
    return this.plainNumber() ?? this.number();
  }

  private object(depth: number, plan: object | undefined): JsonObject {
    const object: JsonObject = {};
    if (this.take(CLOSE_OBJECT)) return object;
    let previous: string | undefined;
    let ascending = true;
    let sparse = false;
    // A plan for an array's items names no member, not even "0".
    if (Array.isArray(plan)) plan = undefined;
    do {
      if (this.peek() !== QUOTE) this.unexpected();
      const start = this.at;
      const name = this.string();
      if (previous !== undefined && name <= previous) ascending = this.canonical = false;
      if (!ascending && Object.hasOwn(object, name)) {
        this.fail('duplicate_member', `the member ${quote(name)} appears twice`, start);
      }
      previous = name;
      if (!this.take(COLON)) this.unexpected();
      const inner = plan && Object.hasOwn(plan, name) ? (plan as Record<string, Containment>)[name] : undefined;
      const value = this.any(depth, inner);
      if (depth === 1 && typeof value === 'number' && this.lastWasFloat) this.floats.push(name);
      if (!sparse && name.charCodeAt(0) <= NINE && name >= '0') sparse = makeSparse(object);
      if (name !== '__proto__') object[name] = value;
      else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
    } while (this.take(COMMA));
    if (!this.take(CLOSE_OBJECT)) this.unexpected();
    return object;
  }

  private array(depth: number, plan: object | undefined): Json[] {
    const array: Json[] = [];
    if (this.take(CLOSE_ARRAY)) return array;
    const inner = Array.isArray(plan) ? (plan[0] as Containment) : undefined;
    do array.push(this.any(depth, inner));
    while (this.take(COMMA));
    if (!this.take(CLOSE_ARRAY)) this.unexpected();
    // V8 makes room for 17 items at the first, which for `[[[…]]]` is ninety times the text. A copy has no spare room.
    return array.length < 8 ? array.slice() : array;
  }

  private string(): string {
    const { text, at: start } = this;
    const end = this.closingQuote();
    this.at = end + 1;
    if (this.plainUntil < start) {
      NOT_PLAIN.lastIndex = start;
      this.plainUntil = NOT_PLAIN.test(text) ? NOT_PLAIN.lastIndex - 1 : text.length;
    }
    if (end < this.plainUntil) return text.slice(start + 1, end);
    const written = text.slice(start, end + 1);
    const value = this.native(written, start) as string;
    if (!value.isWellFormed()) this.fail('lone_surrogate', 'a string holds a lone surrogate', start);
    this.canonical &&= JSON.stringify(value) === written;
    return value;
  }

  private closingQuote(): number {
    const { text } = this;
    for (let end = text.indexOf('"', this.at + 1); end >= 0; end = text.indexOf('"', end + 1)) {
      let escapes = 0;
      while (text.charCodeAt(end - escapes - 1) === BACKSLASH) escapes++;
      if (escapes % 2 === 0) return end;
    }
    return this.fail('syntax', 'a string is not closed');
  }

  /** A short number that is written as JavaScript writes it, read with no string made. Any other is left unread. */
  private plainNumber(): number | undefined {
    const { text } = this;
    const isNegative = text.charCodeAt(this.at) === MINUS;
    const first = isNegative ? this.at + 1 : this.at;
    let digits = 0;
    let scale = 0;
    let at = first;
    let code = text.charCodeAt(at);
    for (; code >= ZERO && code <= NINE; code = text.charCodeAt(++at)) digits = digits * 10 + (code - ZERO);
    if (at === first || (at > first + 1 && text.charCodeAt(first) === ZERO)) return undefined;
    if (code === POINT) {
      for (scale = 1; (code = text.charCodeAt(++at)) >= ZERO && code <= NINE; scale *= 10)
        digits = digits * 10 + (code - ZERO);
      if (scale === 1 || text.charCodeAt(at - 1) === ZERO) return undefined;
    }
    // Both are exact, so their quotient is the nearest double.
    const size = scale === 0 ? digits : digits / scale;
    const hasExponent = code === 0x65 || code === 0x45;
    if (hasExponent || at - first > SAFE_DIGITS || (size < 1e-6 && (size > 0 || isNegative))) return undefined;
    this.at = at;
    this.largest = Math.max(this.largest, size);
    this.lastWasFloat = scale > 0;
    return isNegative ? -size : size;
  }

  private number(): number | NumberText {
    const { text, at: start } = this;
    NUMBER.lastIndex = NON_FINITE.lastIndex = start;
    if (!NUMBER.test(text)) {
      if (NON_FINITE.test(text)) this.fail('non_finite', 'NaN and Infinity are not JSON');
      this.unexpected();
    }
    this.at = NUMBER.lastIndex;
    const written = text.slice(start, this.at);
    const value = Number(written);
    this.largest = Math.max(this.largest, Math.abs(value));
    if (String(value) === written) {
      this.lastWasFloat = !Number.isSafeInteger(value);
      return value;
    }
    this.canonical = false;
    this.lastWasFloat = written !== '-0';
    if (survivesDouble(written, value)) return value;
    this.exact = false;
    return new NumberText(written);
  }

  private literal(word: string, value: boolean | null): boolean | null {
    if (!this.text.startsWith(word, this.at)) this.unexpected();
    this.at += word.length;
    return value;
  }

  private contained(): JsonText {
    const { text, at: start } = this;
    const inner = new Parser(text, this.maxDepth, this.valuesLeft, start, this.plainUntil);
    let parsed: Parsed | JsonError = inner;
    try {
      inner.value = inner.any(0, undefined);
      this.at = inner.at;
    } catch (error) {
      if (!(error instanceof JsonError) || ['syntax', 'non_finite', 'too_many'].includes(error.kind)) throw error;
      parsed = error;
      this.skipValue();
      this.native(text.slice(start, this.at), start);
    }
    this.plainUntil = inner.plainUntil;
    this.valuesLeft = inner.valuesLeft;
    return new JsonText(text.slice(start, this.at), parsed);
  }

  /** Finds the end of a string, array or object without recursion. */
  private skipValue(): void {
    let depth = 0;
    do {
      const code = this.text.charCodeAt(this.at);
      if (code === QUOTE) this.at = this.closingQuote();
      else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
      else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
    } while (++this.at < this.text.length && depth > 0);
  }

  private native(written: string, start: number): unknown {
    try {
      return JSON.parse(written);
    } catch {
      const cause = written.startsWith('"') ? 'a string holds a bad escape or a control character' : 'not valid JSON';
      return this.fail('syntax', cause, start);
    }
  }

  /** Skips white space, and returns the next character's code, or -1 at the end. */
  private peek(): number {
    for (const { text } = this; this.at < text.length; this.at++) {
      const code = text.charCodeAt(this.at);
      if (code > 0x20 || (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09)) return code;
      this.canonical = false;
    }
    return -1;
  }

  private take(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  private unexpected(): never {
    const found = this.text[this.at];
    return this.fail('syntax', found === undefined ? 'the text ends too soon' : `unexpected ${quote(found)}`);
  }

  private fail(kind: JsonErrorKind, message: string, offset = this.at): never {
    throw new JsonError(kind, message, offset);
  }
}

/** `maxValues` bounds the memory that a stranger's text can take. @throws JsonError */
export function parseJson(text: string, maxDepth = MAX_JSON_DEPTH, plan?: Containment, maxValues = Infinity): Parsed {
  return new Parser(text, maxDepth, maxValues).document(plan, true);
}

/** Like `parseJson`, but text that cannot be read is held with its error. */
export function readJson(text: string, plan?: Containment, maxValues = Infinity): JsonText {
  try {
    return new JsonText(text, new Parser(text, MAX_JSON_DEPTH, maxValues).document(plan, false));
  } catch (error) {
    if (error instanceof JsonError) return new JsonText(text, error);
    throw error;
  }
}

/** Wraps the text of a call's arguments, so that they are judged as sent. It never throws: bad text refuses the call. */
export function jsonText(text: string): JsonText {
  return new JsonText(text);
}
