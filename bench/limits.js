// The worst inputs that the default limits admit, under a small heap; and inputs beyond them, beside an ordinary call.
import { createEvaluator, jsonText } from '../dist/index.js';
import { byCommand, byService, HEAP_MB } from './support/capped.js';
import { CALL, REQUEST } from './support/deployment.js';
import { atTheLimits, beyondTheLimits, bodyOf, world } from './support/extremes.js';
import { interleave, machine, median, ratio, table } from './support/interleave.js';
import { connection, post, startServer } from './support/load.js';
import { AS_CLIENT, site, submission, warranto } from './support/service.js';

console.log(machine());
const worst = [];
for (const [name, expected, make] of atTheLimits()) {
  const input = make();
  const results = [await byService(input), byCommand(input)];
  if (results.some(({ decision }) => decision !== expected)) throw new Error(`${name} gave a wrong answer`);
  worst.push([name, expected, ...results.map(({ ms }) => (ms / 1000).toFixed(2))]);
}
table([`Seconds, with a heap of ${HEAP_MB} MB`, 'Decision', 'The service', '`evaluate`'], worst);

const evaluator = createEvaluator({ config: world.config });
const judge = ({ text, paths }, instant) =>
  evaluator.evaluate({ instant, call: { ...CALL, arguments: jsonText(text) }, paths, request: REQUEST });
const service = await warranto('serve', await site(world));
const sink = await startServer((port) => [process.execPath, 'bench/support/sink.js', port], '/');
const [send, drop] = [await connection(service.port), await connection(sink.port)];
const answers = async (to, request, expected) => (await to(request)).answer.includes(expected);

const seen = world.chain('aat', 3);
const ordinary = {
  library: {
    name: 'an ordinary call',
    prepare: () => ({ text: JSON.stringify(CALL.arguments), paths: [world.proven(seen)] }),
    run: (input) => judge(input, new Date()).decision === 'allow',
  },
  service: {
    name: 'an ordinary request',
    prepare: () => submission(world.proven(seen)),
    run: (request) => answers(send, request, '"decision":"allow"'),
  },
};
const beyond = beyondTheLimits().map(([name, code, make]) => {
  const [input, instant] = [make(), new Date()];
  const request = post('/v1/calls', bodyOf(input), AS_CLIENT);
  const candidate = (run) => ({ name, prepare() {}, run });
  return {
    name,
    bytes: request.length,
    library: candidate(() => judge(input, instant).paths[0].reason.code === code),
    service: candidate(() => answers(send, request, '"decision":"refuse"')),
    receiving: candidate(() => answers(drop, request, '200 OK')),
  };
});
const all = [ordinary, ...beyond].flatMap(({ library, service, receiving }) =>
  [library, service, receiving ?? []].flat(),
);
const times = await interleave(all, { rounds: 15 });
await Promise.all([service.stop(), sink.stop()]);

const beside = (candidate, door) => {
  const factor = ratio(times, candidate, ordinary[door]);
  return `${median(times.get(candidate)).toFixed(0)}: ${factor.toFixed(2)}${factor < 1 ? '' : ', MISSES'}`;
};
table(
  ['µs, and times an allowed call on a seen chain', 'KB', 'The evaluator', 'The service', 'Only receiving it'],
  beyond.map(({ name, bytes, library, service, receiving }) => [
    name,
    (bytes / 1000).toFixed(0),
    beside(library, 'library'),
    beside(service, 'service'),
    median(times.get(receiving)).toFixed(0),
  ]),
);
