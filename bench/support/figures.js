// Choosing rows, and showing and saving what was measured.
import { mkdirSync, writeFileSync } from 'node:fs';
import { machine } from './interleave.js';

export const FIGURES = 'reports/bench';

export const chosen = (items, pattern = '') => items.filter(({ name }) => new RegExp(pattern).test(name));

export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const boldIf = (missed, text) => (missed ? `**${text}**` : text);

export function save(name, figures) {
  mkdirSync(FIGURES, { recursive: true });
  writeFileSync(`${FIGURES}/${name}.json`, JSON.stringify({ machine: machine(), at: new Date(), ...figures }, null, 2));
}
