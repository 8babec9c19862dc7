// Passkeys, and the short-lived tickets by which people enrol and stay signed in.
import type { Instant } from '../encoding/time.js';
import { type Db, indexed, type PasskeyRow, type TicketRow } from './tables.js';

export interface Passkey {
  /** The credential's id, in base64url. */
  readonly id: string;
  readonly identity: string;
  /** COSE, in base64url. */
  readonly publicKey: string;
  /** The host that it was made for. */
  readonly rpId: string;
  readonly counter: number;
  readonly enrolledAt: Instant;
  /** The audit records that enrolled and removed it. */
  readonly enrolledSeq: number;
  readonly removedSeq: number | null;
}

export interface Ticket {
  readonly identity: string;
  /** The passkey that began a session. */
  readonly passkey: string | null;
}

function passkeyOf(row: PasskeyRow): Passkey {
  return {
    id: row.id,
    identity: JSON.parse(row.identity) as string,
    publicKey: row.public_key,
    rpId: row.rp_id,
    counter: row.counter,
    enrolledAt: row.enrolled_at,
    enrolledSeq: row.enrolled_seq,
    removedSeq: row.removed_seq,
  };
}

export async function readPasskey(db: Db, id: string): Promise<Passkey | undefined> {
  const query = db.selectFrom('passkeys').selectAll().where('id', '=', id);
  const row = /^[\w-]{1,1400}$/.test(id) ? await query.executeTakeFirst() : undefined;
  return row && passkeyOf(row);
}

export async function listPasskeys(db: Db): Promise<Passkey[]> {
  return (await db.selectFrom('passkeys').selectAll().orderBy('enrolled_seq').execute()).map(passkeyOf);
}

export async function insertPasskey(db: Db, passkey: Omit<Passkey, 'removedSeq'>): Promise<void> {
  const { id, identity, publicKey, rpId, counter, enrolledAt, enrolledSeq } = passkey;
  const row = {
    id,
    identity: JSON.stringify(identity),
    public_key: publicKey,
    rp_id: rpId,
    counter,
    enrolled_at: enrolledAt,
    enrolled_seq: enrolledSeq,
  };
  await db.insertInto('passkeys').values(row).execute();
}

export async function countUse(db: Db, id: string, counter: number): Promise<void> {
  await db.updateTable('passkeys').set({ counter }).where('id', '=', id).where('counter', '<', counter).execute();
}

/** The row stays, so that what it signed can still be checked. */
export async function markRemoved(db: Db, id: string, seq: number): Promise<void> {
  await db.updateTable('passkeys').set({ removed_seq: seq }).where('id', '=', id).execute();
  await db.deleteFrom('tickets').where('passkey', '=', id).execute();
}

/** `key` is the digest of a secret, which is itself never stored. */
export async function insertTicket(
  db: Db,
  kind: TicketRow['kind'],
  key: string,
  { identity, passkey }: Ticket,
  [now, expiresAt]: readonly [Instant, Instant],
): Promise<void> {
  await db.deleteFrom('tickets').where('expires_at', '<=', now).execute();
  await db
    .insertInto('tickets')
    .values({ key, kind, identity: JSON.stringify(identity), passkey, expires_at: expiresAt })
    .execute();
}

export async function readTicket(
  db: Db,
  kind: TicketRow['kind'],
  key: string,
  now: Instant,
): Promise<Ticket | undefined> {
  const row = await db
    .selectFrom('tickets')
    .selectAll()
    .where('key', '=', indexed(key))
    .where('kind', '=', kind)
    .where('expires_at', '>', now)
    .executeTakeFirst();
  return row && { identity: JSON.parse(row.identity) as string, passkey: row.passkey };
}

export async function deleteTicket(db: Db, key: string): Promise<void> {
  await db.deleteFrom('tickets').where('key', '=', key).execute();
}

export async function deleteAllTickets(db: Db): Promise<void> {
  await db.deleteFrom('tickets').execute();
}

export async function deleteInvitations(db: Db, identity: string): Promise<number> {
  const query = db
    .deleteFrom('tickets')
    .where('kind', '=', 'invitation')
    .where('identity', '=', JSON.stringify(identity));
  return Number((await query.executeTakeFirstOrThrow()).numDeletedRows);
}

/** A random value that every replica shares. The first to be offered stays. */
export async function sharedSecret(db: Db, name: string, offered: string): Promise<string> {
  await db
    .insertInto('secrets')
    .values({ name, secret: offered })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await db.selectFrom('secrets').select('secret').where('name', '=', name).executeTakeFirstOrThrow()).secret;
}
