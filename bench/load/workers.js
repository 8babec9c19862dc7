// Two workers beside one. Nothing is pinned, so the client takes its part of the same cores.
import { setTimeout as sleep } from 'node:timers/promises';
import { figure } from '../support/figures.js';
import { inRounds, median, ratio, table } from '../support/interleave.js';
import { drive } from '../support/load.js';
import { site, warranto } from '../support/service.js';
import { cpuMs, familyCpuMs } from '../support/usage.js';
import { ALLOWED, KINDS, world } from './traffic.js';

const ROUNDS = Number(process.env.ROUNDS ?? 5);

const candidate = ({ port, pid }, { requests }) => ({
  async round() {
    const prepared = requests();
    const [service, client, start] = [familyCpuMs(pid), cpuMs(process.pid), performance.now()];
    const { rate } = await drive(port, prepared, ALLOWED, 64);
    const ms = performance.now() - start;
    return { rate, cores: (familyCpuMs(pid) - service) / ms, clientCores: (cpuMs(process.pid) - client) / ms };
  },
});

export async function workers() {
  const services = [
    await warranto('serve', await site(world)),
    await warranto('serve', await site(world), '--workers', '2'),
  ];
  // The second worker starts only once the first is listening.
  await sleep(2000);
  const pairs = KINDS.map((kind) => services.map((service) => candidate(service, kind)));
  const results = await inRounds(pairs.flat(), ROUNDS);
  await Promise.all(services.map((service) => service.stop()));

  const rates = new Map([...results].map(([one, rounds]) => [one, rounds.map(({ rate }) => rate)]));
  const figures = pairs.flatMap((pair, kind) =>
    pair.map((one, index) => {
      const of = (name) => median(results.get(one).map((round) => round[name]));
      const [name, times] = [`${KINDS[kind].name}, \`--workers ${index + 1}\``, ratio(rates, one, pair[0])];
      return { name, rate: of('rate'), times, cores: of('cores'), clientCores: of('clientCores') };
    }),
  );
  table(
    ['Unpinned', 'Requests a second', 'Times one worker', "The service's cores", "The client's cores"],
    figures.map(({ name, ...values }) => [name, ...Object.values(values).map(figure)]),
  );
  return figures;
}
