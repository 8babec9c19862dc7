// Proxies that check nothing, one for each pair of transports. With BARE_STORE, each request is first committed to it.
import { spawn } from 'node:child_process';
import { Agent, createServer, request as send } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { bareLog } from './bare-store.js';

const HOST = '127.0.0.1';
const log = process.env.BARE_STORE ? await bareLog(process.env.BARE_STORE) : undefined;
const start = ([program, ...args]) => spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const listen = (port, handle) =>
  createServer((request, response) => (request.method === 'GET' ? response.end() : handle(request, response))).listen(
    Number(port),
    HOST,
  );

const proxies = {
  /** Streams the bytes both ways, over kept-alive connections. */
  'http-http'(port, upstream) {
    const agent = new Agent({ keepAlive: true });
    listen(port, async (request, response) => {
      const { method, url: path, headers } = request;
      const body = log && (await text(request));
      log?.keep(body);
      const onward = send({ host: HOST, port: upstream, method, path, headers, agent }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      if (log) onward.end(body);
      else request.pipe(onward);
    });
  },
  /** Parses each message, only for the id that pairs an answer with its request, and sends on the text that came. */
  'http-stdio'(port, ...command) {
    const { stdin, stdout } = start(command);
    const waiting = new Map();
    createInterface(stdout).on('line', (line) => {
      const { id } = JSON.parse(line);
      waiting.get(id).setHeader('content-type', 'application/json').end(line);
      waiting.delete(id);
    });
    listen(port, async (request, response) => {
      const body = await text(request);
      const { id } = JSON.parse(body);
      log?.keep(body);
      stdin.write(`${body}\n`);
      if (id === undefined) response.writeHead(202).end();
      else waiting.set(id, response);
    });
  },
  /** Pipes the bytes both ways. */
  'stdio-stdio'(...command) {
    const { stdin, stdout } = start(command);
    stdout.pipe(process.stdout);
    if (!log) return process.stdin.pipe(stdin);
    createInterface(process.stdin)
      .on('line', (line) => (log.keep(line), stdin.write(`${line}\n`)))
      .on('close', () => stdin.end());
  },
};

const [kind, ...rest] = process.argv.slice(2);
proxies[kind](...rest);
