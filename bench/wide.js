// Every door on inputs that nothing was tuned to, each beside its floor, with every feature on. One call at a time.
// PARTS, DOORS and LOADS are patterns that choose among the parts, the columns and the rows.
// ROUNDS, CALLS, WARM and RECORDS set the size.
import { stopEngines } from './support/engines.js';
import { chosen, save } from './support/figures.js';
import { machine } from './support/interleave.js';
import { isPinned, unpinned } from './support/load.js';
import { audit, commands } from './wide/commands.js';
import { growth } from './wide/growth.js';
import { matrix } from './wide/matrix.js';

const { PARTS, DOORS, LOADS } = process.env;
const parts = [
  { name: 'matrix', run: matrix },
  { name: 'growth', run: growth },
  { name: 'commands', run: () => unpinned(commands) },
  { name: 'audit', run: () => unpinned(audit) },
];

console.log(
  `${machine()}, ${isPinned ? 'the servers on one core and the client on another' : 'NOT pinned: taskset is absent'}`,
);
// To choose doors or rows is to ask for the matrix, unless PARTS says otherwise.
for (const { name, run } of chosen(parts, PARTS ?? ((DOORS ?? LOADS) && 'matrix'))) {
  // The chart reads whole runs only.
  save((DOORS ?? LOADS) ? `wide-${name}-some` : `wide-${name}`, { figures: await run() });
}
await stopEngines();
