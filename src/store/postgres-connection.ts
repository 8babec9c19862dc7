// One connection to PostgreSQL. Each round trip is time under the write lock, so it sends what it can together.
import pg from 'pg';
import { ConstraintError, StoreError } from './store-error.js';

/** Settings last for one transaction, since a pooler may give the next one another session. */
const BEGIN = `
  begin isolation level read committed;
  set local client_min_messages = warning;
  set local lock_timeout = '3s';
  set local idle_in_transaction_session_timeout = '5s'`;

/** Nobody reads what these return. If the server refuses one, the next statement that is waited for fails too. */
const CAN_WAIT = /^insert into "(?:audit|inputs|proofs|outbox|instances|frozen_calls|consumptions|results)" /;
const WRITES_HEAD = /^update "head" /;
/** A statement takes 65,535 at most. */
const MOST_VALUES = 30_000;
const MOST_CHARACTERS = 8 << 20;

interface Statement {
  readonly text: string;
  readonly values: readonly unknown[];
}

type Result = pg.QueryResult | { rows: [] };

export function failure(error: unknown): StoreError {
  const { message, code } = error as NodeJS.ErrnoException;
  if (message.includes('client password must be'))
    return new StoreError('the server asks for a password; give it in PGPASSWORD', { cause: error });
  // Class 22 is bad data and class 23 a broken constraint.
  return new (/^2[23]/.test(code ?? '') ? ConstraintError : StoreError)(message || code, { cause: error });
}

/** When pg gives up on a login it leaves the socket open, which holds a slot on the server and keeps us from exiting. */
export class ClosingClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    this.connection.once('error', () => this.connection.stream.destroy());
  }
}

/** Writes that do not depend on each other, as one statement whose result is the last one's. */
function together(statements: readonly Statement[]): Statement {
  let offset = 0;
  const texts = statements.map(({ text, values }) => {
    const before = offset;
    offset += values.length;
    return text.replace(/\$(\d+)/g, (_, place: string) => `$${Number(place) + before}`);
  });
  const last = texts.pop() as string;
  const others = texts.map((text, index) => `w${index} as (${text})`).join(', ');
  return { text: others ? `with ${others} ${last}` : last, values: statements.flatMap(({ values }) => values) };
}

function isFull(statements: readonly Statement[]): boolean {
  let [count, characters] = [0, 0];
  for (const { values } of statements) {
    count += values.length;
    for (const value of values) if (typeof value === 'string') characters += value.length;
  }
  return count > MOST_VALUES || characters > MOST_CHARACTERS;
}

/** A connection that has failed in any way is thrown away, so that the next one starts clean. */
export class Connection {
  private broken = false;
  private warning: string | undefined;
  /** `begin` goes out with the statement after it. */
  private transaction: 'none' | 'asked for' | 'begun' = 'none';
  private waiting: Statement[] = [];
  /** Sent, with their answers still to come. */
  private sent: Promise<unknown>[] = [];

  constructor(private readonly client: pg.PoolClient) {
    client.on('error', () => (this.broken = true));
    client.on('notice', ({ message }) => (this.warning = message));
  }

  async query(text: string, values: unknown[] = []): Promise<Result> {
    try {
      if (text === 'begin') this.transaction = 'asked for';
      else if (text === 'rollback') await this.rollBack();
      else return await this.inOrder({ text, values });
      return { rows: [] };
    } catch (error) {
      this.broken = true;
      throw failure(error);
    }
  }

  release(): void {
    this.client.release(this.broken);
  }

  private async inOrder(statement: Statement): Promise<Result> {
    const { text } = statement;
    if (this.transaction === 'asked for') return this.begin(statement);
    if (text === 'commit') return this.commit();
    const isHead = WRITES_HEAD.test(text);
    if (this.transaction === 'none' || !(isHead || CAN_WAIT.test(text))) return this.answerTo(statement);
    this.waiting.push(statement);
    // One statement can change a row only once.
    if (isHead) this.flush();
    else if (isFull(this.waiting)) await this.catchUp();
    return { rows: [] };
  }

  private async begin(first: Statement): Promise<Result> {
    this.transaction = 'begun';
    // Only statements with no values can share a message.
    if (first.values.length > 0 || !first.text.startsWith('select ')) {
      await this.client.query(BEGIN);
      return this.inOrder(first);
    }
    const results = (await this.client.query(`${BEGIN}; ${first.text}`)) as unknown as pg.QueryResult[];
    return results.at(-1) as pg.QueryResult;
  }

  private async commit(): Promise<Result> {
    this.warning = undefined;
    const result = await this.answerTo({ text: 'commit', values: [] });
    this.transaction = 'none';
    // A commit whose wait for a synchronous standby was cancelled succeeds, with only a warning.
    if (result.command !== 'COMMIT' || (this.warning as string | undefined))
      throw new Error(`the commit is in doubt: ${this.warning}`);
    return result;
  }

  private async rollBack(): Promise<void> {
    // Closing a broken connection rolls back, and a second error would hide the first.
    const isNeeded = this.transaction === 'begun' && !this.broken;
    this.transaction = 'none';
    this.waiting = [];
    this.sent = [];
    if (isNeeded) await this.client.query('rollback');
  }

  private flush(): void {
    if (this.waiting.length === 0) return;
    const answer = this.send(together(this.waiting.splice(0)));
    answer.catch(() => (this.broken = true));
    this.sent.push(answer);
  }

  private async catchUp(): Promise<void> {
    this.flush();
    await Promise.all(this.sent.splice(0));
  }

  /** It goes out behind the writes before it, without waiting for them. The first error is the one that counts. */
  private async answerTo(statement: Statement): Promise<pg.QueryResult> {
    this.flush();
    const answers = await Promise.all([...this.sent.splice(0), this.send(statement)]);
    return answers.at(-1) as pg.QueryResult;
  }

  private send({ text, values }: Statement): Promise<pg.QueryResult> {
    return this.client.query(text, values as unknown[]);
  }
}
