// Each door starts two sides: the product on one store, and its floor on another of the same engine.
import { guard, NotRun } from '../../dist/gate/guard.js';
import { createEvaluator, jsonText } from '../../dist/index.js';
import { openVerifier } from '../../dist/verifier/index.js';
import { bareJudge, bareVerifier } from '../support/bare-verifier.js';
import { CALL, PAY, RECIPIENT, REQUEST } from '../support/deployment.js';
import { ENGINES, SQLITE } from '../support/engines.js';
import { script, startServer } from '../support/load.js';
import { commandLine, saved, site, warranto } from '../support/service.js';
import { agent } from './inputs.js';
import { httpGate, inProcess, mcpGate, service, wrap } from './sides.js';
import { trust, world } from './world.js';

const STDIO = script('upstream', 'stdio');
const asked = (paths, text) => ({ call: { ...CALL, arguments: jsonText(text) }, paths, request: REQUEST });
const tool = ({ content }) => `received ${content.length} items`;
const opened = async (store) => openVerifier({ config: (await site(world, { store })).config });
/** With this address, a DPoP proof names the same URL at every door. */
const gateSite = (store, more) => site(world, { store, publicUrl: RECIPIENT, ...more });
const bareDoor = (door, store, behind = [], options) =>
  startServer((port) => script('bare-door', door, port, saved({ ...trust, store }), ...behind), '/', options);

function evaluator() {
  const { evaluate } = createEvaluator({ config: world.config, ledger: world.ledger });
  const [judge, inputs] = [bareJudge(trust), world.fetched(new Date())];
  const call = (paths, text, fetches) =>
    evaluate({ ...asked(paths, text), instant: new Date(), inputs: fetches && inputs });
  return [inProcess({ call }), inProcess({ call: (paths, text) => judge(paths, JSON.parse(text)) })];
}

async function verifier(store, floorStore) {
  const [ours, floor] = [await opened(store), await bareVerifier({ ...trust, store: floorStore })];
  return [
    inProcess({
      verifier: ours,
      call: (paths, text) => ours.submit(asked(paths, text)),
      release: (id, paths) => ours.release(id, { paths, request: REQUEST }),
      report: (id) => ours.report(id, 'executed'),
    }),
    inProcess({
      verifier: floor,
      call: (paths, text) => floor.submit(paths, JSON.parse(text), text),
      release: (_id, paths) => floor.release(paths),
      report: () => floor.report('executed'),
    }),
  ];
}

async function guarded(store, floorStore) {
  const [ours, floor] = [await opened(store), await bareVerifier({ ...trust, store: floorStore })];
  const pay = guard(ours, { capability: PAY }, tool);
  const answerOf = (error) => (error instanceof NotRun ? error.answer : Promise.reject(error));
  const bare = (paths, text, args = JSON.parse(text)) => floor.pass(paths, args, text, () => tool(args));
  return [
    { verifier: ours, call: (paths, text) => pay(jsonText(text), { paths, request: REQUEST }).catch(answerOf) },
    { verifier: floor, call: (paths, text) => bare(paths, text) },
  ].map((steps) => ({ ...inProcess(steps), runs: true }));
}

const served = async (store, floorStore) => [
  await service(await warranto('serve', await site(world, { store }))),
  await service(await bareDoor('service', floorStore)),
];

async function beforeApi(store, floorStore) {
  const api = await startServer((port) => script('upstream', 'api', port), '/');
  const fields = { amount: { at: '/body/amount' }, currency: { at: '/body/currency' } };
  const { actions } = world.config;
  const where = await gateSite(store, {
    actions: { ...actions, [PAY]: { ...actions[PAY], fields } },
    gate: { upstream: `http://127.0.0.1:${api.port}`, routes: [{ method: 'POST', path: '/mcp', capability: PAY }] },
  });
  return [
    await httpGate(await warranto('gate', where)),
    await httpGate(await bareDoor('http', floorStore, [api.port])),
    api,
  ];
}

const beforeMcp = async (store, floorStore) => [
  await mcpGate(await warranto('gate', await gateSite(store), '--', ...STDIO)),
  await mcpGate(await bareDoor('mcp', floorStore, STDIO)),
];

async function wrapped(store, floorStore) {
  const { path } = world.chain('agent-delegation', 1, { last: agent });
  const [where, file, floorFile] = [await site(world, { store }), saved(path), saved(path)];
  const options = ['--path', file, '--key', saved(agent.privateKey), '--', ...STDIO];
  const pipes = { stdio: ['pipe', 'pipe', 'inherit'] };
  return [
    await wrap(await startServer((port) => commandLine('wrap', where, port, ...options), '/healthz', pipes), file),
    await wrap(await bareDoor('wrap', floorStore, [floorFile, ...STDIO], pipes), floorFile),
  ];
}

function door(name, engine, start, takes = () => true) {
  return {
    name: `${name}, ${engine.name}`,
    takes,
    async open() {
      const stores = [await engine.create(), await engine.create()];
      const started = await start(...stores.map(({ store }) => store));
      const close = async () => {
        for (const one of started) await one.stop();
        for (const store of stores) await store.remove();
      };
      return { sides: started.slice(0, 2), close };
    },
  };
}

const gate = (name, engine, start) => ({
  isGate: true,
  ...door(
    name,
    engine,
    start,
    ({ gates, keyless }) => (gates === 'both' || gates === engine.name) && !(keyless && start === wrapped),
  ),
});

export const DOORS = [
  { name: 'Evaluator', takes: ({ expected }) => expected !== 'hold', open: () => ({ sides: evaluator(), close() {} }) },
  ...ENGINES.map((engine) => door('`openVerifier`', engine, verifier)),
  ...ENGINES.map((engine) => door('Service', engine, served)),
  ...ENGINES.map((engine) => gate('HTTP gate', engine, beforeApi)),
  ...ENGINES.map((engine) => gate('MCP gate', engine, beforeMcp)),
  gate('`wrap`', SQLITE, wrapped),
  gate('`guard()`', SQLITE, guarded),
];
