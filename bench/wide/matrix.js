// Every input through every door that takes it, beside its floor. Both sides get the very same requests.
import { boldIf, chosen, figure } from '../support/figures.js';
import { table } from '../support/interleave.js';
import { DOORS } from './doors.js';
import { INPUTS } from './inputs.js';
import { batch, compare, meanMs, warmUp } from './measure.js';

const TARGET = 3;

async function through(door, inputs) {
  const { sides, close } = await door.open();
  await warmUp(door, sides);
  const pair = (input, requests = batch(input)) => sides.map((side) => () => meanMs(side, input, requests));
  const cells = await compare(inputs.map((input) => ({ name: input.name, pair: () => pair(input) })));
  await close();
  return cells.map((cell) => ({ door: door.name, ...cell }));
}

export async function matrix() {
  const inputs = chosen(INPUTS, process.env.LOADS);
  const doors = chosen(DOORS, process.env.DOORS).filter(({ takes }) => inputs.some(takes));
  const cells = [];
  const shown = (door, input) => {
    const cell = cells.find((one) => one.door === door.name && one.name === input.name);
    return cell
      ? `${figure(cell.ms)}, ${figure(cell.besideMs)}: ${boldIf(cell.ratio > TARGET, cell.ratio.toFixed(1))}`
      : '';
  };
  console.log(
    `\nEach cell is the door's and its floor's milliseconds, and then the ratio. The target is at most ${TARGET}.`,
  );
  for (const group of [doors.filter(({ isGate }) => !isGate), doors.filter(({ isGate }) => isGate)]) {
    for (const door of group) cells.push(...(await through(door, inputs.filter(door.takes))));
    const taken = inputs.filter((input) => group.some(({ takes }) => takes(input)));
    if (taken.length > 0)
      table(
        ['Input', ...group.map(({ name }) => name)],
        taken.map((input) => [input.name, ...group.map((door) => shown(door, input))]),
      );
  }
  return { target: TARGET, cells };
}
