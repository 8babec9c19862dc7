/** Dice that follow from a few whole numbers alone. */
export function dice(...seeds) {
  let state = 0;
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let z = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    z = Math.imul(z ^ (z >>> 15), 0x735a2d97);
    return (z ^ (z >>> 15)) >>> 0;
  };
  for (const seed of seeds) state = next() ^ seed;
  state = next();
  const below = (count) => Math.floor((next() / 2 ** 32) * count);
  const chance = (share) => next() / 2 ** 32 < share;
  return {
    below,
    chance,
    pick: (...options) => options[below(options.length)],
    some: (list, share = 0.5) => list.filter(() => chance(share)),
    times: (count, make) => Array.from({ length: count }, (_, i) => make(i)),
    shuffle: (list) =>
      list
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
    id: () => next().toString(36) + next().toString(36),
  };
}
