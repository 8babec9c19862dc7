// The ways to ask. A side's `encode` turns a request into what arrives, untimed. Each other step gives `{ ms, answer }`.
// A side with no `release` is a gate: it runs the tool itself, and releases when the same call comes again.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { signDisposition, signRead } from '../../dist/issue/index.js';
import { PAY, RECIPIENT, REQUEST } from '../support/deployment.js';
import { connection, get, post } from '../support/load.js';
import { AS_CLIENT } from '../support/service.js';
import { world } from './world.js';

const key = world.approver.privateKey;
const approval = (hold) => signDisposition({ key, verb: 'approve', hold });
/** A string as it comes from the wire: flat, and with no hash known. */
const arrived = (text) => Buffer.from(text).toString();

async function timed(work) {
  const start = performance.now();
  let result = work();
  if (result instanceof Promise) result = await result;
  return { ms: performance.now() - start, answer: typeof result === 'string' ? result : JSON.stringify(result) };
}

/** The paths arrive as text, and `call` and `release` get them parsed, within their time. */
export function inProcess({ call, release, report, verifier }) {
  return {
    encode: ({ paths, text, fetches }) => ({ json: arrived(JSON.stringify(paths)), text: arrived(text), fetches }),
    call: ({ json, text, fetches }) => timed(() => call(JSON.parse(json), text, fetches)),
    approve:
      verifier &&
      (async (id) => {
        const signed = approval(await verifier.hold(id));
        return timed(() => verifier.dispose(signed));
      }),
    release:
      release &&
      ((id, { paths }) => {
        const json = arrived(JSON.stringify(paths));
        return timed(() => release(id, JSON.parse(json)));
      }),
    report: (id) => timed(() => report(id)),
    stop: () => verifier?.close(),
  };
}

/** The approver's reading of the hold is not timed. */
async function overHttp(server) {
  const send = await connection(server.port);
  return {
    call: send,
    async approve(id) {
      const path = `/v1/holds/${id}`;
      const authorization = `Approver ${signRead({ key, url: `http://127.0.0.1:${server.port}${path}` })}`;
      const { answer } = await send(get(path, { authorization }));
      const { frozen } = JSON.parse(answer.slice(answer.indexOf('\r\n\r\n')));
      return send(post(`${path}/dispositions`, { disposition: approval({ id, frozen }) }));
    },
    stop: () => (send.close(), server.stop()),
  };
}

export async function service(server) {
  const side = await overHttp(server);
  const call = (text) => `{"capability":"${PAY}","recipient":"${RECIPIENT}","arguments":${text}}`;
  return {
    ...side,
    encode: ({ paths, text }) =>
      post('/v1/calls', `${JSON.stringify({ paths, request: REQUEST }).slice(0, -1)},"call":${call(text)}}`, AS_CLIENT),
    release: (id, { paths }) => side.call(post(`/v1/holds/${id}/release`, { paths, request: REQUEST }, AS_CLIENT)),
    report: (id) => side.call(post(`/v1/holds/${id}/outcome`, { outcome: 'executed' }, AS_CLIENT)),
  };
}

export const httpGate = async (server) => ({
  ...(await overHttp(server)),
  runs: true,
  encode: ({ paths, text }) => post('/mcp', text, { 'warranto-paths': JSON.stringify(paths) }),
});

let messages = 0;
const toolCall = (text, meta = {}) =>
  `{"jsonrpc":"2.0","id":${++messages},"method":"tools/call","params":{"_meta":${JSON.stringify(meta)},"name":"${PAY}","arguments":${text}}}`;

export const mcpGate = async (server) => ({
  ...(await overHttp(server)),
  runs: true,
  encode: ({ paths, text }) =>
    post('/mcp', toolCall(text, { 'warranto/paths': paths }), { accept: 'application/json, text/event-stream' }),
});

/** `file` is where it reads the agent's path. That is written, untimed, whenever the path is another. */
export async function wrap(server, file) {
  const lines = createInterface(server.child.stdout)[Symbol.asyncIterator]();
  let written;
  return {
    ...(await overHttp(server)),
    runs: true,
    encode: ({ paths: [{ format, tokens }], text }) => ({
      path: JSON.stringify({ format, tokens }),
      line: Buffer.from(`${toolCall(text)}\n`),
    }),
    call({ path, line }) {
      if (path !== written) writeFileSync(file, (written = path));
      return timed(async () => (server.child.stdin.write(line), (await lines.next()).value));
    },
  };
}
