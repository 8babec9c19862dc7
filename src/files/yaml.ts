// YAML, and the line of a fault in any document. It loads the `yaml` package, so a clean JSON run never imports it.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, parseDocument, visit } from 'yaml';
import { describeProblem, InputError, type Location, type Problem } from '../config/input-error.js';
import { survivesDouble } from '../encoding/decimal.js';
import { position, type Source, withoutComments } from './source.js';

// The yaml package is slow on megabytes, and a path through the document finds the fault too.
const LARGEST_LOCATED = 1 << 18;

function parse({ name, text }: Source, uniqueKeys: boolean): Document {
  const isJson = /\.jsonc?$/i.test(name);
  return parseDocument(isJson ? withoutComments(text) : text, {
    merge: true,
    uniqueKeys,
    prettyErrors: false,
    logLevel: 'silent',
    stringKeys: true,
  });
}

/** Text from a web page has them. YAML takes one for a letter, so it changes a name or the nesting, and cannot be seen. */
function checkSpaces(source: Source, document: Document): void {
  visit(document, {
    Scalar(_key, { type, range }) {
      if (type !== 'PLAIN' || !range) return;
      const found = source.text.slice(range[0], range[1]).search(/(?<=^-?|:)\u00a0/);
      if (found >= 0)
        throw new InputError(`${position(source, range[0] + found)}: this is a no-break space; type a plain one`);
    },
  });
}

export function parseYamlSource(source: Source, { exactNumbers = true } = {}): unknown {
  const document = parse(source, true);
  // Someone else's document, such as an API's description, may have them in its prose.
  if (exactNumbers || document.errors.length > 0) checkSpaces(source, document);
  const faults = [...document.errors, ...document.warnings].map(({ pos, message }) => ({ offset: pos[0], message }));
  visit(document, {
    Scalar(_key, { value, source: written = '', range }) {
      const digits = written.replace(/^\+/, '');
      if (
        !exactNumbers ||
        typeof value !== 'number' ||
        !/^-?\.?\d[\d.]*(?:e[+-]?\d+)?$/i.test(digits) ||
        survivesDouble(digits, value)
      )
        return;
      faults.push({ offset: range?.[0] ?? 0, message: `${written} has more digits than a double holds` });
    },
  });
  if (faults.length > 0) {
    throw new InputError(
      faults.map(({ offset, message }) => ({ at: [], message: `${position(source, offset)}: ${message}` })),
    );
  }
  if (document.contents === null) throw new InputError(`${source.name}: it is empty`);
  try {
    return document.toJS();
  } catch (error) {
    throw new InputError(`${source.name}: ${(error as Error).message}`);
  }
}

/** The offset of the deepest part of a location that exists. */
function offsetOf(document: Document, at: Location): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of at) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const found = pair?.key ?? node;
    if (!isNode(found)) break;
    offset = (found as Node).range?.[0] ?? offset;
  }
  return offset;
}

/** Puts the file, line and column before each problem, in the order of the file. */
export function locate(source: Source, problems: readonly Problem[]): string[] {
  if (source.text.length > LARGEST_LOCATED)
    return problems.map((problem) => `${source.name}: ${describeProblem(problem)}`);
  // Looking for repeated keys is quadratic, and has been done.
  const document = parse(source, false);
  return problems
    .map((problem) => ({ problem, offset: offsetOf(document, problem.at) }))
    .sort((a, b) => a.offset - b.offset)
    .map(({ problem, offset }) => `${position(source, offset)}: ${describeProblem(problem)}`);
}
