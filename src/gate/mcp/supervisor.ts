import type { Log } from '../../verifier/api.js';
import { CODES, RpcError } from './protocol.js';
import type { Connect } from './transports.js';
import { Connection } from './upstream.js';

const RESTART_MS = 1000;
const QUIET_MS = 5000;

/** Keeps a connection to the server, and starts another when one has ended. */
export class Supervisor {
  /** The server's lists have changed. */
  onNotice: (method: string) => void = () => undefined;
  private connection: Connection | undefined;
  private opening: Promise<Connection> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly connect: Connect,
    private readonly timeoutSeconds: () => number,
    private readonly log: Log,
  ) {}

  /** Asked before each decision, so that no approval is spent on a server that is known to be gone. */
  ready(): Connection | Promise<Connection> {
    const { connection } = this;
    const isSound = !this.opening && connection?.isOpen && !connection.isDoubted;
    if (isSound && performance.now() - connection.lastHeard < QUIET_MS) return connection;
    return (this.opening ??= this.reopen().then(
      (opened) => {
        this.opening = undefined;
        return opened;
      },
      (error: unknown) => {
        // The failure stands for a moment, so that a server which cannot start is not started for every request.
        setTimeout(() => (this.opening = undefined), RESTART_MS).unref();
        throw error;
      },
    ));
  }

  /** `ready`, for a client's request: the cause goes to the log, and not to the client. @throws RpcError */
  async server(): Promise<Connection> {
    try {
      return await this.ready();
    } catch (error) {
      this.log.error({ cause: (error as Error).message }, 'the MCP server cannot be reached');
      throw new RpcError(CODES.internal, 'Nothing ran: the MCP server is unavailable. Try again shortly.');
    }
  }

  async close(): Promise<void> {
    // Neither a greeting nor a ping that goes unanswered may hold up the end.
    this.closing.abort();
    await this.connection?.close();
    await this.opening?.catch(() => undefined);
    await this.connection?.close();
  }

  private async reopen(): Promise<Connection> {
    if (this.connection && (await this.connection.ping())) return this.connection;
    if (this.connection?.isOpen) this.log.warn({}, 'the MCP server answers no ping, so a new session is begun');
    await this.connection?.retire(this.closing.signal);
    if (this.closing.signal.aborted) throw new Error('the gate is closing');
    const onClose = (cause: string): void =>
      this.log.warn({ cause }, 'the MCP server is gone, and is tried again at the next request');
    return (this.connection = await Connection.open(
      this.connect,
      this.timeoutSeconds,
      (method) => this.onNotice(method),
      onClose,
      this.closing.signal,
    ));
  }
}
