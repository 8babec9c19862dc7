// Prints the mutants of the last report that no test caught. Arguments keep only the files whose paths contain one.
import { readFileSync } from 'node:fs';
import config from '../../stryker.config.js';

const wanted = process.argv.slice(2);
const { files } = JSON.parse(readFileSync(config.jsonReporter.fileName, 'utf8'));
const brief = (code) => code.replace(/\s+/g, ' ').replace(/^(.{110}).+/, '$1…');
const caught = ({ status }) => status === 'Killed' || status === 'Timeout';
const all = [];

for (const [file, { source, mutants }] of Object.entries(files).sort(([a], [b]) => a.localeCompare(b))) {
  if (wanted.length > 0 && !wanted.some((part) => file.includes(part))) continue;
  all.push(...mutants);
  const lines = source.split('\n');
  const offset = ({ line, column }) =>
    lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
  const left = mutants.filter((mutant) => !caught(mutant));
  if (left.length > 0) console.log(`# ${file}: ${left.length} of ${mutants.length}`);
  left.sort((a, b) => offset(a.location.start) - offset(b.location.start));
  for (const { location, replacement, status, static: onLoad, testsCompleted, coveredBy = [] } of left) {
    const original = source.slice(offset(location.start), offset(location.end));
    const reach = onLoad ? '  (static)' : testsCompleted < coveredBy.length ? '  (not every test ran)' : '';
    const note = status === 'Survived' ? reach : `  (${status})`;
    console.log(`${file}:${location.start.line}  ${brief(original)} → ${brief(replacement)}${note}`);
  }
}
const count = all.filter(caught).length;
console.log(`# Caught ${count} of ${all.length} (${((100 * count) / all.length).toFixed(2)}%).`);
