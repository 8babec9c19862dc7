// Times inputs on a door's sides, one call at a time, and checks every answer.
import { inRounds, median, shuffled } from '../support/interleave.js';
import { INPUTS, repeated } from './inputs.js';

export const ROUNDS = Number(process.env.ROUNDS ?? 7);
const CALLS = Number(process.env.CALLS ?? 24);
/** V8 optimises only what has run some thousands of times. */
const WARM = Number(process.env.WARM ?? 3000);

export const batch = (input, count = Math.ceil(CALLS / input.weight)) => repeated(count, input.next);

/** The mean milliseconds of one request. A held one goes through its whole cycle, whose steps' times are added. */
export async function meanMs(side, { name, expected, receipt }, requests) {
  let total = 0;
  const step = async (asking, wanted) => {
    const { ms, answer } = await asking;
    const right = wanted === 'allow' && side.runs ? answer?.includes(receipt) : SAID[wanted].test(answer);
    if (!right) throw new Error(`${name}: expected ${wanted}, and got ${answer?.slice(0, 900)}`);
    total += ms;
    return answer;
  };
  for (const [encoded, again] of requests.map((request) => [side.encode(request), request.again])) {
    const answer = await step(side.call(encoded), expected);
    if (expected !== 'hold') continue;
    const [, id] = /"id":"([0-9a-f]{32})"/.exec(answer);
    await step(side.approve(id), 'recorded');
    await step(side.release ? side.release(id, again) : side.call(side.encode(again)), 'allow');
    if (side.release) await step(side.report(id), 'recorded');
  }
  return total / requests.length;
}

const SAID = {
  allow: /"decision":"allow"/,
  hold: /"(decision|state)":"hold"/,
  refuse: /"(decision|state)":"refuse"/,
  recorded: /"recorded":true/,
};

/** With all the light inputs that the door takes, so that a row costs the same whichever others were chosen. */
export async function warmUp({ takes }, sides) {
  const light = INPUTS.filter((input) => takes(input) && input.weight <= 2);
  for (const input of light) {
    const requests = batch(input, Math.ceil(WARM / light.length / input.weight));
    for (const side of sides) await meanMs(side, input, requests);
  }
}

/**
 * Each row's `pair` gives, for one round, two functions that give milliseconds. They run one after the other, in either
 * order. The result has the median of each, and the median of the rounds' ratios.
 */
export async function compare(rows, rounds = ROUNDS) {
  const candidates = rows.map(({ pair }) => ({
    async round() {
      const [both, times] = [pair(), []];
      for (const index of shuffled([0, 1])) times[index] = await both[index]();
      return times;
    },
  }));
  const results = await inRounds(candidates, rounds);
  return rows.map(({ name }, index) => {
    const of = (read) => median(results.get(candidates[index]).map(read));
    return { name, ms: of(([ms]) => ms), besideMs: of(([, ms]) => ms), ratio: of(([ms, beside]) => ms / beside) };
  });
}
