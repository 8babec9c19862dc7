// The bare verifier behind node:http or stdio: `DOOR PORT SETTINGS_FILE`, and then what stands behind that door.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request as send } from 'node:http';
import { createInterface } from 'node:readline';
import { bareVerifier } from './bare-verifier.js';

const HOST = '127.0.0.1';
const [door, port, settings, ...behind] = process.argv.slice(2);
const verifier = await bareVerifier(JSON.parse(readFileSync(settings)));

const bodyOf = (stream) =>
  new Promise((resolve) => {
    const chunks = [];
    stream.on('data', (chunk) => chunks.push(chunk)).on('end', () => resolve(Buffer.concat(chunks).toString()));
  });

/** The benchmark writes the arguments last, two objects deep. */
const argumentsIn = (text) => text.slice(text.indexOf('"arguments":') + '"arguments":'.length, -2);

function mcp([program, ...options], pathsOf) {
  const { stdin, stdout } = spawn(program, options, { stdio: ['pipe', 'pipe', 'inherit'] });
  let answered;
  createInterface(stdout).on('line', (line) => answered(line));
  return (message) => {
    const [{ id, params }, text] = [JSON.parse(message), argumentsIn(message)];
    return verifier.pass(pathsOf(params), params.arguments, text, () => {
      stdin.write(
        `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${params.name}","arguments":${text}}}\n`,
      );
      return new Promise((resolve) => (answered = resolve));
    });
  };
}

const doors = {
  service: () => async (text) => {
    const { paths, call } = JSON.parse(text);
    return JSON.stringify(await verifier.submit(paths, call.arguments, argumentsIn(text)));
  },
  http(upstream) {
    const options = { host: HOST, port: upstream, method: 'POST', agent: new Agent({ keepAlive: true }) };
    return (text, { headers }) =>
      verifier.pass(JSON.parse(headers['warranto-paths']), JSON.parse(text), text, () =>
        new Promise((resolve) => send(options, resolve).end(text)).then(bodyOf),
      );
  },
  mcp: (...command) => mcp(command, ({ _meta }) => _meta['warranto/paths']),
  /** It reads the path for each call, as `wrap` promises. It makes no proof, since it would only be shown to itself. */
  wrap(file, ...command) {
    const call = mcp(command, () => [JSON.parse(readFileSync(file))]);
    createInterface(process.stdin).on('line', async (line) => process.stdout.write(`${await call(line)}\n`));
  },
};
const call = doors[door](...behind);

const steps = {
  dispositions: ({ disposition }) => verifier.dispose(disposition),
  release: ({ paths }) => verifier.release(paths),
  outcome: ({ outcome }) => verifier.report(outcome),
};
createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
  if (request.method === 'GET') return response.end(JSON.stringify(verifier.hold()));
  const [step, text] = [steps[request.url.split('/')[4]], await bodyOf(request)];
  response.end(step ? JSON.stringify(await step(JSON.parse(text))) : await call(text, request));
}).listen(Number(port), HOST);
