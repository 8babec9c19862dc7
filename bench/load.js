// The service under load, with every feature on: (a) on several cores, (b) overloaded, and (c) for a long time.
// PARTS chooses among them, as in PARTS=ab. The sizes are SHARE (of the usual requests in a round), ROUNDS for a,
// FACTOR, DURATION (in seconds) and CONNECTIONS for b, and MINUTES for c.
import { overload } from './load/overload.js';
import { soak } from './load/soak.js';
import { workers } from './load/workers.js';
import { save } from './support/figures.js';
import { machine } from './support/interleave.js';
import { isPinned, unpinned } from './support/load.js';

const parts = { a: () => unpinned(workers), b: overload, c: soak };

console.log(
  `${machine()}, ${isPinned ? 'the service on one core, unless a table says otherwise' : 'NOT pinned: taskset is absent'}`,
);
for (const [name, run] of Object.entries(parts)) {
  if ((process.env.PARTS ?? name).includes(name)) save(`load-${name}`, { figures: await run() });
}
