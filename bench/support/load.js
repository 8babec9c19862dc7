// Servers on one core, and load from this process on another. All of it stays on loopback.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const HOST = '127.0.0.1';
const pin = (cores) => spawnSync('taskset', ['-apc', cores, String(process.pid)]).status === 0;
export const isPinned = cpus().length > 1 && pin('1');
let pinning = isPinned;

/** While `work` runs, this process and those that it starts may use every core. */
export async function unpinned(work) {
  pin(`0-${cpus().length - 1}`);
  pinning = false;
  return work().finally(() => (pinning = isPinned && pin('1')));
}

/** The command that runs one of the programs in this folder. */
export const script = (name, ...args) => [process.execPath, `bench/support/${name}.js`, ...args.map(String)];

const running = new Set();
process.once('exit', () => running.forEach((child) => child.kill()));

export async function freePort() {
  const probe = createServer().listen(0, HOST);
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Starts a program on the servers' core. It ends when this process does. */
export function launch(command, options) {
  const [program, ...args] = [...(pinning ? ['taskset', '-c', '0'] : []), ...command];
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'], ...options });
  running.add(child.once('exit', () => running.delete(child)));
  return child;
}

/** `command` takes the port. Resolves once `health` answers 200. */
export async function startServer(command, health, options) {
  const port = await freePort();
  const started = performance.now();
  const child = launch(command(port), options);
  while (
    !(await fetch(`http://${HOST}:${port}${health}`).then(
      ({ ok }) => ok,
      () => false,
    ))
  ) {
    if (child.exitCode !== null || performance.now() - started > 60_000)
      throw new Error(`${child.spawnargs.join(' ')} did not start`);
    await sleep(10);
  }
  return {
    port,
    child,
    pid: child.pid,
    startMs: performance.now() - started,
    stop: () => (child.kill(), once(child, 'exit')),
  };
}

function bytesOf(line, headers, text = '') {
  const lines = Object.entries({ host: HOST, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`${line} HTTP/1.1\r\n${lines.join('')}\r\n${text}`);
}

export const get = (path, headers) => bytesOf(`GET ${path}`, headers);

/** The bytes of one request, made beforehand so that the client costs next to nothing. */
export function post(path, body, headers) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const about = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(text) };
  return bytesOf(`POST ${path}`, { ...about, ...headers }, text);
}

function isWhole(answer) {
  const body = answer.indexOf('\r\n\r\n') + 4;
  if (body < 4) return false;
  const [, length] = /content-length: (\d+)/i.exec(answer.slice(0, body)) ?? [];
  return length === undefined ? answer.endsWith('0\r\n\r\n') : answer.length >= body + Number(length);
}

/** One kept-alive connection. The function that it gives sends a request, and resolves to the answer and its time. */
export async function connection(port) {
  const socket = connect({ port, host: HOST, noDelay: true }).setEncoding('latin1');
  await once(socket, 'connect');
  let [answer, sent, waiting] = ['', 0, undefined];
  socket.on('error', (error) => waiting?.reject(error));
  socket.on('close', () => waiting?.reject(new Error('the connection was closed')));
  socket.on('data', (chunk) => {
    if (isWhole((answer += chunk))) waiting.resolve({ ms: performance.now() - sent, answer });
  });
  const send = (request) =>
    new Promise((resolve, reject) => {
      [answer, sent, waiting] = ['', performance.now(), { resolve, reject }];
      socket.write(request);
    });
  return Object.assign(send, { close: () => socket.destroy(), isOpen: () => socket.writable });
}

/** A connection that is opened again when the server closes it. A request that got no answer has the answer `''`. */
export async function lastingConnection(port) {
  let current = await connection(port);
  const send = async (request) => {
    if (!current.isOpen()) current = await connection(port);
    const { answer } = await current(request).catch(() => ({ answer: '' }));
    if (!answer || /^connection: close/im.test(answer)) current.close();
    return answer;
  };
  return Object.assign(send, { close: () => current.close() });
}

/** Sends each request once, over kept-alive connections. Every answer must hold `expected`. */
export async function drive(port, requests, expected, connections = 32) {
  const senders = await Promise.all(Array.from({ length: connections }, () => connection(port)));
  const latencies = [];
  let next = 0;
  const start = performance.now();
  const work = async (send) => {
    while (next < requests.length) {
      const { ms, answer } = await send(requests[next++]);
      if (!answer.includes(expected)) throw new Error(`a wrong answer: ${answer.slice(0, 600)}`);
      latencies.push(ms);
    }
  };
  await Promise.all(senders.map(work)).finally(() => senders.forEach((send) => send.close()));
  return { rate: (requests.length * 1000) / (performance.now() - start), latencies };
}
