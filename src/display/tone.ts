// How a decision, a state or a level is coloured, in the terminal and in the console alike.
type Tone = 'good' | 'wary' | 'bad';

const WORDS: Readonly<Record<Tone, readonly string[]>> = {
  good: ['allow', 'approve', 'approved', 'executed', 'valid', 'on-loop', 'out-of-loop'],
  wary: ['hold', 'pending', 'indeterminate', 'unavailable', 'in-loop', 'defer', 'request-changes'],
  bad: ['refuse', 'reject', 'rejected', 'failed', 'broken', 'quarantined'],
};

export function toneOf(word: string): Tone | undefined {
  return (['good', 'wary', 'bad'] as const).find((tone) => WORDS[tone].includes(word));
}
