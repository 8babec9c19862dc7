// For a desktop or IDE client, which starts us in place of its server and holds no credential.
import type { Readable, Writable } from 'node:stream';
import { writeJson } from '../../encoding/json-writer.js';
import { Cancellation } from '../cancellation.js';
import type { Caller, McpGate } from './gate.js';
import { readLines } from './lines.js';
import { CODES, errorText, type Id, type Message, oneLine, readMessage, RpcError } from './protocol.js';

export interface StdioParts {
  readonly gate: McpGate;
  /** Presents the agent's own credential, with a fresh proof. Whatever the client presents is ignored. */
  readonly credentials: Caller['credentials'];
  readonly maxBytes: number;
}

/** Resolves when the client has closed its end, and what it had asked is answered. */
export async function serveStdio(
  input: Readable,
  output: Writable,
  { gate, credentials, maxBytes }: StdioParts,
): Promise<void> {
  const { log } = gate.parts.enforcer.verifier;
  const inFlight = new Map<Id, Cancellation>();
  const answering = new Set<Promise<void>>();
  const write = (text: string): void => void output.write(`${oneLine(text)}\n`);
  let listens = false;
  gate.supervisor.onNotice = (method) =>
    listens && method === 'notifications/tools/list_changed' && write(JSON.stringify({ jsonrpc: '2.0', method }));

  const answer = async (line: Buffer | undefined): Promise<void> => {
    let message: Message | undefined;
    const cancellation = new Cancellation();
    try {
      if (!line) throw new RpcError(CODES.parse, `The message is larger than ${maxBytes} bytes`);
      message = readMessage(line, maxBytes / 2);
      const { id, method, params } = message;
      if (method === 'notifications/cancelled') inFlight.get(params.requestId as Id)?.cancel();
      listens ||= method === 'notifications/initialized';
      if (id === undefined || method === undefined) return;
      inFlight.set(id, cancellation);
      const { result, error } = await gate.handle(message, {
        credentials,
        notify: write,
        cancellation,
        isGone: () => false,
        listens: true,
      });
      if (!cancellation.isCancelled) write(writeJson({ jsonrpc: '2.0', id, result, error }));
    } catch (error) {
      if (!(error instanceof RpcError)) log.error({ cause: (error as Error).message }, 'a request failed');
      write(
        errorText(
          message?.id,
          error instanceof RpcError ? error : new RpcError(CODES.internal, 'The gate failed; its log says why'),
        ),
      );
    } finally {
      if (message?.id !== undefined && inFlight.get(message.id) === cancellation) inFlight.delete(message.id);
    }
  };

  readLines(input, maxBytes, (line) => {
    const answered = answer(line).finally(() => answering.delete(answered));
    answering.add(answered);
  });
  await new Promise((resolve) => input.once('end', resolve).once('close', resolve));
  await Promise.race([Promise.all(answering), new Promise((resolve) => setTimeout(resolve, 5000).unref())]);
}
