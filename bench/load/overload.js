// Twice the load that the service can hold, sent on schedule whatever it answers.
import { setTimeout as sleep } from 'node:timers/promises';
import { boldIf, figure } from '../support/figures.js';
import { median, quantile, table } from '../support/interleave.js';
import { drive, lastingConnection } from '../support/load.js';
import { site, warranto } from '../support/service.js';
import { ALLOWED, KINDS, world } from './traffic.js';

const SECONDS = Number(process.env.DURATION ?? 10);
const FACTOR = Number(process.env.FACTOR ?? 2);
const CONNECTIONS = Number(process.env.CONNECTIONS ?? 3000);

const isShed = (answer) => answer.startsWith('HTTP/1.1 503') && /^retry-after: \d+\r$/im.test(answer);

/** Times count from when a request was due, so one that waits for a connection or for this process is charged for it. */
async function offer(port, requests, rate) {
  const senders = [];
  // One by one, or they would overflow the listener's backlog.
  while (senders.length < CONNECTIONS) senders.push(await lastingConnection(port));
  const [results, start] = [[], performance.now() + 100];
  let next = 0;
  const work = async (send) => {
    while (next < requests.length) {
      const index = next++;
      const due = start + (index * 1000) / rate;
      while (performance.now() < due) await sleep(Math.max(0, due - performance.now()));
      const late = performance.now() - due;
      const answer = await send(requests[index]);
      const kind = answer.includes(ALLOWED) ? 'accepted' : isShed(answer) ? 'shed' : 'other';
      results[index] = { kind, late, ms: performance.now() - due, answer: kind === 'other' && answer };
    }
    send.close();
  };
  await Promise.all(senders.map(work));
  return { results, seconds: (performance.now() - start) / 1000 };
}

async function overloaded({ name, requests }) {
  const service = await warranto('serve', await site(world));
  const rates = [];
  while (rates.length < 4) rates.push((await drive(service.port, requests(), ALLOWED, 128)).rate);
  // The first round warms up.
  const capacity = median(rates.slice(1));
  const { results, seconds } = await offer(service.port, requests(FACTOR * capacity * SECONDS), FACTOR * capacity);
  await service.stop();

  const of = (wanted, some = results) => some.filter(({ kind }) => kind === wanted);
  const spread = (some, member = 'ms') =>
    [0.5, 0.99].map(
      (share) =>
        quantile(
          some.map((one) => one[member]),
          share,
        ) ?? NaN,
    );
  for (const { answer } of of('other').slice(0, 3)) console.log(`\nA wrong answer: ${answer.slice(0, 400) || 'none'}`);
  return {
    name,
    capacity,
    offered: results.length / seconds,
    accepted: of('accepted').length / seconds,
    shed: of('shed').length / seconds,
    wrong: of('other').length,
    steady: spread(of('accepted', results.slice(results.length / 2))),
    whole: spread(of('accepted')),
    late: spread(results, 'late'),
  };
}

export async function overload() {
  const figures = [];
  for (const kind of KINDS) figures.push(await overloaded(kind));
  const row = (label, member) => [label, ...figures.map((one) => [one[member]].flat().map(figure).join(' / '))];
  table(
    [`${FACTOR} times the capacity, for ${SECONDS} s`, ...figures.map(({ name }) => name)],
    [
      row('Capacity, a second', 'capacity'),
      row('Offered, a second until the last answer', 'offered'),
      row('Accepted', 'accepted'),
      row('Shed, as 503 with `Retry-After`', 'shed'),
      ['Requests with any other answer, or none', ...figures.map(({ wrong }) => boldIf(wrong > 0, wrong))],
      row('Accepted in the second half, p50 / p99 ms', 'steady'),
      row('Accepted over the whole, p50 / p99 ms', 'whole'),
      row('Any request, sent late by, p50 / p99 ms', 'late'),
    ],
  );
  if (figures.some(({ wrong }) => wrong > 0)) process.exitCode = 1;
  return figures;
}
