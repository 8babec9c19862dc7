// The two ways to an MCP server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import type { Cancellation } from '../cancellation.js';
import { bodyOf, type HttpUpstream, NotSent, readAnswer } from '../upstream-http.js';
import { readLines } from './lines.js';
import { oneLine } from './protocol.js';

const ANSWER_BYTES = 64 << 20;

/** What only HTTP needs to send a message. */
export interface Exchange {
  readonly headers: () => Readonly<Record<string, string>>;
  readonly fresh: boolean;
  readonly cancellation?: Cancellation | undefined;
}

export interface Transport {
  /** Over HTTP it resolves when the answer has ended, so a request with no response by then has none. */
  send(text: string, exchange: Exchange): Promise<void>;
  readonly answersInExchange: boolean;
  close(): Promise<void>;
}

export interface Listener {
  message(text: string): void;
  closed(cause: string): void;
  /** The server may have lost the session. */
  doubted(): void;
}

export type Connect = (listener: Listener) => Promise<Transport>;

const GRACE_MS = 1500;
/** A launcher such as npx or a shell may pass no signal on, so the server gets a process group, and that is signalled. */
const HAS_GROUPS = process.platform !== 'win32';

export function stdioTransport([program, ...args]: readonly string[], env: NodeJS.ProcessEnv): Connect {
  return async (listener) => {
    const child = spawn(program as string, args, {
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
      detached: HAS_GROUPS,
    });
    await once(child, 'spawn');
    const exited = new Promise((resolve) => child.once('exit', resolve));
    /** Whether any process was there to get it. */
    const signalAll = (signal: NodeJS.Signals | 0): boolean => {
      try {
        return HAS_GROUPS ? process.kill(-(child.pid as number), signal) : child.kill(signal);
      } catch {
        return false;
      }
    };
    const outlives = async (ms: number): Promise<boolean> => {
      for (const deadline = performance.now() + ms; signalAll(0); await sleep(10))
        if (performance.now() >= deadline) return true;
      return false;
    };
    let ending: Promise<void> | undefined;
    const end = async (): Promise<void> => {
      child.stdin.end();
      if ((await outlives(GRACE_MS / 3)) && signalAll('SIGTERM') && (await outlives(GRACE_MS))) signalAll('SIGKILL');
      await exited;
      child.stdout.destroy();
    };
    // Its last lines may still be on their way, and a child of its own may hold the pipe open for ever.
    child.once('exit', (code, signal) =>
      setTimeout(() => {
        listener.closed(`the server exited (${signal ?? code})`);
        // Now, since later the group's id could be another's.
        ending ??= end();
      }, 50),
    );
    child.on('error', () => undefined).stdin.on('error', () => undefined);
    readLines(child.stdout, ANSWER_BYTES, (line) => line && listener.message(line.toString()));
    return {
      answersInExchange: false,
      send(text) {
        if (child.exitCode !== null || child.signalCode !== null || !child.stdin.writable)
          return Promise.reject(new NotSent('the server has exited'));
        child.stdin.write(`${oneLine(text)}\n`);
        return Promise.resolve();
      },
      close: () => (ending ??= end()),
    };
  };
}

export function httpTransport(upstream: HttpUpstream, timeoutSeconds: () => number): Connect {
  // A lost session's last exchanges share their sockets' pool with the next session.
  const users = new Set<Listener>();
  return (listener) => {
    users.add(listener);
    let session: string | string[] | undefined;
    const send = async (body: string, { headers: more, fresh, cancellation }: Exchange): Promise<void> => {
      const headers = {
        ...more(),
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...(session && { 'mcp-session-id': session }),
      };
      const response = await upstream.send({
        method: 'POST',
        target: '',
        headers,
        body,
        fresh,
        cancellation,
        timeoutSeconds: timeoutSeconds(),
      });
      const {
        statusCode: status,
        headers: { 'content-type': type = '', 'mcp-session-id': given },
      } = response;
      // 404 is how a server says that it has forgotten the session. Some say 400, which one bad call can earn too.
      if (session && (status === 404 || status === 400)) listener.doubted();
      if (status === 401 || status === 403 || (session && status === 404)) {
        response.resume();
        throw new NotSent(`the server answered ${status}`);
      }
      session ??= given;
      if (type.startsWith('text/event-stream')) {
        const parser = createParser({ onEvent: ({ data }) => data && listener.message(data) });
        const decoder = new StringDecoder();
        return readAnswer(response, ANSWER_BYTES, (chunk) => parser.feed(decoder.write(chunk)));
      }
      const answer = await bodyOf(response, ANSWER_BYTES);
      if (type.startsWith('application/json') && answer.length > 0) listener.message(answer.toString());
    };
    const close = (): Promise<void> => {
      if (users.delete(listener) && users.size === 0) upstream.close();
      return Promise.resolve();
    };
    return Promise.resolve({ answersInExchange: true, send, close });
  };
}
