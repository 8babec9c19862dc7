// Someone else's text. Every character of it can be seen, and none can move ours or its neighbours.
import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { escapeUnits, UNSEEN } from '../encoding/text.js';

/** Past this many, marks would stall the page, and JSON's escapes show the same. A page may have thousands of names. */
export const MOST_MARKS = 5000;
export const NAME_MARKS = 20;
/** The browser lays out a longer text piece by piece, as it comes into view. */
const PIECE_LENGTH = 10_000;
const PIECE = {
  display: 'block',
  unicodeBidi: 'inherit',
  contentVisibility: 'auto',
  containIntrinsicHeight: 'auto 150lh',
};
/** Accents piled past any script's need are drawn outside their box, where they are clipped. */
const HIDING = new RegExp(`${UNSEEN.source}|\\p{M}(?<=\\p{M}{5})`, 'gu');
/** A long gap looks like the end of the text. */
const GAP = 40;
const MARKED = new RegExp(`${HIDING.source}| {${GAP},}`, 'gu');
const SPACES = new RegExp(` {${GAP}}`, 'g');
const NAME_LENGTH = 400;
const ROW_LENGTH = 120;

/** Counts the texts that are folded just now, so that nothing is approved unseen. */
export const Folds = createContext<{ all: boolean; count: (change: number) => void }>({
  all: false,
  count: () => undefined,
});

function mark(character: string, keepLines: boolean): ComponentChildren {
  if (character.startsWith(' ')) return <mark>{character.length.toLocaleString('en')} spaces</mark>;
  const code = `U+${(character.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, '0')}`;
  if (character === '\n') return [<span class="break" role="img" aria-label="line break" />, keepLines && '\n'];
  if (character === '\t') return <span class="tab" role="img" aria-label="tab" />;
  return <mark title="An invisible, piled-up or direction-changing character">{code}</mark>;
}

/** The same JSON, with an escape for all that could hide. */
function escaped(json: string): string {
  return json.replace(HIDING, escapeUnits).replace(SPACES, (gap) => gap.slice(1) + escapeUnits(' '));
}

function inPieces(text: string): ComponentChildren {
  if (text.length <= PIECE_LENGTH) return text;
  const pieces = [];
  for (let rest = text; rest !== '';) {
    // After a space if one is near, so that no number reads as two.
    const end = rest.length > PIECE_LENGTH ? rest.slice(0, PIECE_LENGTH).lastIndexOf(' ') + 1 : 0;
    const piece = start(rest, end > PIECE_LENGTH / 2 ? end : PIECE_LENGTH);
    pieces.push(<span style={PIECE}>{piece}</span>);
    rest = rest.slice(piece.length);
  }
  return pieces;
}

function marked(text: string, keepLines: boolean, marks: number): ComponentChildren {
  const parts: ComponentChildren[] = [];
  let from = 0;
  for (const { 0: character, index } of text.matchAll(MARKED)) {
    if (parts.length >= 2 * marks)
      return [<mark>written with JSON escapes</mark>, inPieces(escaped(JSON.stringify(text)))];
    parts.push(inPieces(text.slice(from, index)), mark(character, keepLines));
    from = index + character.length;
  }
  return [...parts, inPieces(text.slice(from))];
}

/** The line breaks and the indentation are ours. */
function laidOut(json: string): ComponentChildren {
  return inPieces(json.replace(/[^ \n][^\n]*/g, escaped));
}

/** Never between the halves of a pair. */
function start(text: string, length: number): string {
  return text.slice(0, length - ((text.codePointAt(length - 1) ?? 0) > 0xffff ? 1 : 0));
}

interface TextProps {
  children: string;
  /** `prose` keeps its line breaks. `laid-out` has only our line breaks. */
  as?: 'name' | 'prose' | 'laid-out';
  foldAt?: number;
  /** How many characters may be marked one by one. */
  marks?: number;
}

export function Text({
  children: text,
  as = 'name',
  foldAt = NAME_LENGTH,
  marks = NAME_MARKS,
}: TextProps): JSX.Element {
  const { all, count } = useContext(Folds);
  const [opened, setOpened] = useState(false);
  const isFolded = text.length > foldAt && !opened && !all;
  useLayoutEffect(() => {
    if (!isFolded) return undefined;
    count(1);
    return () => count(-1);
  }, [isFolded]);
  const shown = isFolded ? start(text, foldAt) : text;
  const content = useMemo(
    () => (as === 'laid-out' ? laidOut(shown) : marked(shown, as === 'prose', marks)),
    [shown, as, marks],
  );
  return (
    <>
      <span class={`theirs ${as}`} translate={false}>
        {content}
      </span>
      {isFolded && (
        <button type="button" class="unfold" onClick={() => setOpened(true)}>
          Show {(text.length - shown.length).toLocaleString('en')} more characters
        </button>
      )}
    </>
  );
}

/** In a row of a list, which only leads to the whole. */
export function Brief({ children: text }: { children: string }): JSX.Element {
  const shown = start(text, ROW_LENGTH);
  return (
    <>
      <span class="theirs name" translate={false}>
        {marked(shown, false, NAME_MARKS)}
      </span>
      {shown !== text && <mark>{(text.length - shown.length).toLocaleString('en')} more characters</mark>}
    </>
  );
}
