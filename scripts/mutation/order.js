// The order in which to try the tests that reach a mutant. It decides how soon a kill comes.
const LOAD_MS = 50;
const NEIGHBOURS = 30;

/** `kills` says how often a test, or a file of tests, has killed a mutant of the same source file. */
export function likelyFirst({ tests, onLoad }, mutant, kills) {
  const fileMs = {};
  for (const { file, ms } of tests) fileMs[file] = (fileMs[file] ?? LOAD_MS) + ms;
  // Mutants are numbered in source order, so the counts of those nearby show which way a test went.
  const nearby = Array.from({ length: 2 * NEIGHBOURS }, (_, index) => Number(mutant) - NEIGHBOURS + index);
  const seen = new Map();

  function cost({ id, file, ms, hits }) {
    const route = nearby.map((other) => Math.min(hits[other] ?? 0, 3)).join('');
    seen.set(route, (seen.get(route) ?? 0) + 1);
    const own = ((ms + 1) * Math.sqrt(seen.get(route))) / (1 + 100 * kills(id) + Math.min(kills(file), 10));
    // A file that must be loaded anew has its tests run together.
    return onLoad[file][mutant] ? fileMs[file] / (1 + 10 * kills(file)) / (hits[mutant] ? 20 : 1) + own / 1000 : own;
  }

  return tests
    .filter(({ file, hits }) => hits[mutant] || onLoad[file][mutant])
    .sort((a, b) => a.ms - b.ms)
    .map((test) => [cost(test), test])
    .sort(([a], [b]) => a - b)
    .map(([, test]) => test);
}
