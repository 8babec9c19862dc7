// Makes a recorded decision again from its own inputs: the configuration, the ledger and the instant of that time.
import { checked, InputError } from '../config/input-error.js';
import type { CheckedConfig } from '../config/schema.js';
import type { CandidateCall } from '../core/approvals/comparison.js';
import { withOpenInstances } from '../core/approvals/holding.js';
import { decideRelease, type ReleaseDecision, storedCall } from '../core/approvals/release.js';
import { decide, type Examination, examine, type Reading } from '../core/decide.js';
import { Fault } from '../core/fault.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import { grantSubject, type HopSubjects } from '../core/grants/subjects.js';
import { jsonText } from '../encoding/json-parser.js';
import { type Instant, parseInstant } from '../encoding/time.js';
import { Engine } from '../evaluator/engine.js';
import type { Extensions } from '../evaluator/extensions.js';
import { type BriefVerdict, type PathVerdict, verdictOf } from '../evaluator/result.js';
import { fetchedInputs, type FetchedInputs } from '../evaluator/shapes.js';
import { SuppliedState, verifyLedgers } from '../evaluator/supplied-state.js';
import { approverOf } from '../approvers/signatures.js';
import type { PresentedPath } from '../formats/presented-path.js';
import { readRelease } from '../evaluator/release-reading.js';
import { generateKey, signerFor } from '../issue/keys.js';
import { readFrozen } from '../store/instances.js';
import { entriesAbout, incidentEntries } from '../store/records.js';
import type { Db } from '../store/tables.js';
import type { Kept, KeptCall, KeptInputs, KeptPath } from './kept.js';
import { ON_ARGUMENTS } from './on-arguments.js';
import type { AuditRecord } from './record.js';
import { redactedArguments } from './redaction.js';
import { decisivePart, readSnapshot, textsOf } from './snapshot.js';
import type { Frozen } from '../core/approvals/frozen-call.js';
import { type EvaluationInput, evaluatorFor } from '../evaluator/evaluator.js';
import type { HttpRequest, Path, Proof } from '../core/path.js';

export interface Replay {
  readonly decision: ReleaseDecision['decision'];
  readonly paths: readonly PathVerdict[];
  /** Empty if the decision was reproduced. */
  readonly differences: readonly string[];
  /** What the log does not keep, and how that was made up for. */
  readonly gaps: readonly string[];
  /** The same inputs, for `warranto evaluate`. */
  readonly case: object | undefined;
  /** What `evaluate` makes of them. It knows nothing of holds, so this may differ. */
  readonly caseDecision: string;
}

/** The record of a call or a release. */
type Decided = AuditRecord & { readonly inputs: KeptInputs; readonly config: string };
type Reread = Reading & { readonly mismatch?: Fault | undefined };

/** Stands for a path that was not kept. It is broken, as that path was. */
const NOT_KEPT: PresentedPath = { format: 'not-kept', tokens: [''] };

/** The log keeps no bearer token's signature, so its claims are signed again by a key that only this case trusts. */
function standIn(token: string, config: CheckedConfig): string {
  const payload = token.split('.')[1] as string;
  const { iss } = JSON.parse(Buffer.from(payload, 'base64url').toString()) as { iss: string };
  const { privateKey, publicKey } = generateKey();
  const identity = `stand-in-${publicKey.kid}`;
  config.domains
    .find(({ issuer }) => issuer === iss)
    ?.keys.push({ role: 'issuer', identity, state: 'active', signs: ['tokens'], jwk: publicKey });
  const input = `${Buffer.from(JSON.stringify({ alg: 'Ed25519', kid: publicKey.kid })).toString('base64url')}.${payload}`;
  return `${input}.${signerFor(privateKey, 'issuer', 'a token').sign(Buffer.from(input)).toString('base64url')}`;
}

function pathOf(kept: KeptPath | null, text: (kept: Kept) => string, config: CheckedConfig): PresentedPath {
  if (!kept) return NOT_KEPT;
  const { format, proof, withheld, verified } = kept;
  const tokens = JSON.parse(text(kept.tokens)) as string[];
  const resigned = withheld === 'signature' && verified;
  return {
    format,
    tokens: resigned ? tokens.map((token) => standIn(token, config)) : tokens,
    proof: proof === undefined ? undefined : text(proof),
  };
}

function gapsIn({ call, paths }: KeptInputs): string[] {
  const ofPath = (path: KeptPath | null): string | undefined => {
    if (!path) return 'was not kept, and counts as broken';
    if (path.withheld === 'proof')
      return path.proven
        ? "has a proof that holds a redacted field or a URL's query, and is taken as recorded"
        : 'had a bad proof, which was not kept';
    if (!path.withheld) return undefined;
    return path.verified
      ? 'is a bearer token, whose signature is never kept; a stand-in key signs it'
      : 'did not verify, and its signatures were not kept';
  };
  const ofCall = {
    arguments: 'the arguments were not kept',
    fields: 'some of the arguments are redacted, so how they met each limit is taken as recorded',
  };
  return [
    ...(call?.withheld ? [ofCall[call.withheld]] : []),
    ...paths.map(ofPath).flatMap((gap, index) => (gap ? `path ${index + 1} ${gap}` : [])),
  ];
}

/** The records, as of that decision, about everything that it could have asked. */
async function ledgerFor(
  db: Db,
  record: AuditRecord,
  { call, paths }: Reading,
  frozen: Frozen | undefined,
): Promise<LedgerEntry[]> {
  const about = (hops: readonly HopSubjects[], actionClass: string): string[] =>
    hops.flatMap((hop) => [grantSubject(hop, actionClass), ...hop.revocations, ...hop.ceilings]);
  const subjects = paths.flatMap((path) =>
    path instanceof Fault || call instanceof Fault
      ? []
      : about(
          path.links.map((link) => link.subjects),
          call.action.class,
        ),
  );
  if (frozen) subjects.push(...about(frozen.call.subjects, frozen.call.class));
  const version = record.inputs?.ledger ?? 0;
  // The record that made the whole domain unavailable was about someone else.
  if (record.paths?.some((path) => !path.valid && path.reason.code === 'ledger_unavailable')) {
    subjects.push(...(await incidentEntries(db, version)).map(({ subject = '' }) => subject));
  }
  return entriesAbout(db, [...new Set(subjects)], version);
}

/** Whether a provider could be asked about an unknown key at that moment is itself an input. */
function unsureAsRecorded(fault: Fault, recorded: BriefVerdict | undefined): Fault {
  return recorded?.valid === false && recorded.reason.code === 'keys_unavailable'
    ? new Fault('keys_unavailable', recorded.reason.message)
    : fault;
}

/** With part of the arguments gone, how they met each limit can only be taken from the record. */
function limitsAsRecorded({ inputs, examined }: Examination, { paths }: Reading, record: AuditRecord): Examination {
  if (inputs instanceof Fault) return { inputs, examined };
  const judged = examined.map((each, index) => {
    const recorded = record.paths?.[index];
    const path = paths[index] as Path;
    if (!recorded || (each instanceof Fault && !ON_ARGUMENTS.includes(each.code))) return each;
    if (!recorded.valid && ON_ARGUMENTS.includes(recorded.reason.code))
      return new Fault(recorded.reason.code, recorded.reason.message);
    return { path, proof: path.proof as Proof | undefined, ways: [[]] };
  });
  return { inputs: { ...inputs, call: { ...inputs.call, unmet: record.unmet } }, examined: judged };
}

/** Whether enough of a path was kept for it to break in the same way again. */
function isEnough(kept: KeptPath | null | undefined): boolean {
  if (!kept) return false;
  if (kept.withheld === undefined) return true;
  return kept.verified === true && (kept.withheld === 'signature' || kept.proven !== undefined);
}

function differencesOf(record: AuditRecord, made: ReleaseDecision, paths: readonly PathVerdict[]): string[] {
  const differences = [];
  if (made.decision !== record.decision)
    differences.push(`the decision was ${record.decision}, and is now ${made.decision}`);
  const summary = (verdict: BriefVerdict | undefined, whole: boolean): string =>
    verdict?.valid ? `valid, ${verdict.level}` : `broken${whole ? ` (${verdict?.reason.code})` : ''}`;
  for (const [index, recorded] of (record.paths ?? []).entries()) {
    const whole = isEnough(record.inputs?.paths[index]) && !record.inputs?.call?.withheld;
    const before = summary(recorded, whole);
    const now = summary(paths[index], whole);
    if (before !== now) differences.push(`path ${index + 1} was ${before}, and is now ${now}`);
  }
  return differences;
}

/** A record's inputs, in the form in which they first came. */
interface Rebuilt {
  readonly config: CheckedConfig;
  readonly engine: Engine;
  readonly presented: {
    readonly call: CandidateCall | undefined;
    readonly paths: readonly PresentedPath[];
    readonly request: HttpRequest | undefined;
  };
  /** What the call lacks of its arguments. */
  readonly withheld: KeptCall['withheld'];
  readonly frozen: Frozen | undefined;
  readonly fetched: { readonly [Name in keyof FetchedInputs]: readonly object[] | undefined };
}

async function rebuild(db: Db, record: Decided, extensions: Extensions): Promise<Rebuilt> {
  const { inputs: kept, at, state } = record;
  const text = await textsOf(db, record);
  const { config, keySets } = readSnapshot(text({ sha256: record.config }));
  // Before the engine is made, since this may add stand-in keys to the configuration.
  const paths = kept.paths.map((path) => pathOf(path, text, config));
  const engine = new Engine(config, extensions, keySets);
  const { withheld, arguments: sent = '{}', ...names } = kept.call ?? {};
  const call = kept.call && ({ ...names, arguments: jsonText(text(sent)) } as CandidateCall);
  const frozen = state && record.instance ? await readFrozen(db, record.instance) : undefined;
  if (state && frozen?.digest !== record.frozen)
    throw new InputError('the frozen call of this record is missing or has been altered');
  const fetched = {
    keySets: keySets.length > 0 ? keySets.map((set) => ({ ...set, asOf: at })) : undefined,
    totals: kept.totals,
    spentProofs: kept.spentProofs,
    statusLists: kept.statusLists?.map((list) => ({ ...list, token: text(list.token) })),
  };
  return { config, engine, presented: { call, paths, request: kept.request }, withheld, frozen, fetched };
}

function reread(record: Decided, { engine, presented, frozen }: Rebuilt): Reread {
  // That an instance was unknown, or someone else's, or not this client's to release, is itself an input.
  const { code = 'unknown_instance', message = '' } = record.reason ?? {};
  const stored = frozen && code !== 'not_entitled' ? frozen.call : new Fault(code, message);
  const read =
    record.kind === 'release'
      ? readRelease(engine, stored, presented)
      : engine.read({ ...presented, call: presented.call as CandidateCall });
  const paths = read.paths.map((path, index) =>
    path instanceof Fault
      ? unsureAsRecorded(path, record.paths?.[index])
      : { ...path, proof: record.inputs.paths[index]?.proven ?? path.proof },
  );
  return { ...read, paths };
}

async function rejudge(
  db: Db,
  record: Decided,
  { engine: { policy }, withheld, frozen, fetched }: Rebuilt,
  reading: Reread,
  ledger: readonly LedgerEntry[],
): Promise<ReleaseDecision> {
  const { state, reason, open = { same: false, count: 0 } } = record;
  const instant = parseInstant(record.at) as Instant;
  const supplied = new SuppliedState(policy, verifyLedgers(ledger, policy)).with(
    checked(fetchedInputs, fetched),
    instant,
  );
  const examined = examine(reading, instant, policy);
  const examination = withheld && record.kind === 'call' ? limitsAsRecorded(examined, reading, record) : examined;
  if (!frozen || !state) return withOpenInstances(decide(examination, supplied), open, policy.limits);

  const approver = await approverOf(db, record.signed, frozen, policy, record.seq);
  const unapproved = approver instanceof Fault ? approver : undefined;
  // With part of the candidate gone, how it compared can only be taken from the record.
  const recorded = reason?.rule === 'call' ? new Fault(reason.code, reason.message) : undefined;
  const mismatch = withheld ? recorded : reading.mismatch;
  return decideRelease(examination, { frozen: frozen.call, state, mismatch, unapproved }, supplied);
}

function exportCase(
  { at }: Decided,
  { config, engine, presented, frozen, fetched }: Rebuilt,
  ledger: readonly LedgerEntry[],
): Pick<Replay, 'case' | 'caseDecision'> {
  const judged = frozen
    ? { ...storedCall(frozen.call), arguments: redactedArguments(frozen.call, engine.policy) }
    : presented.call;
  if (!judged) return { case: undefined, caseDecision: 'nothing' };
  const { representation, ...call } = judged as CandidateCall;
  const exported = { instant: at, ...presented, call, inputs: fetched };
  return {
    case: { config: decisivePart(config), ledger, ...exported },
    caseDecision:
      representation === undefined
        ? evaluatorFor(engine.with([]), ledger).evaluate(exported as EvaluationInput).decision
        : 'refuse',
  };
}

function isDecided(record: AuditRecord): record is Decided {
  return !!record.inputs && record.config !== undefined;
}

export async function replay(db: Db, record: AuditRecord, extensions: Extensions): Promise<Replay> {
  if (!isDecided(record))
    throw new InputError(`this record is of a ${record.kind}, and only a call or a release can be replayed`);
  const rebuilt = await rebuild(db, record, extensions);
  const reading = reread(record, rebuilt);
  const entries = await ledgerFor(db, record, reading, rebuilt.frozen);
  const ledger = entries.filter(({ domain }) => rebuilt.engine.policy.domains.has(domain));
  const made = await rejudge(db, record, rebuilt, reading, ledger);
  const paths = made.verdicts.map(verdictOf);
  return {
    decision: made.decision,
    paths,
    differences: differencesOf(record, made, paths),
    gaps: gapsIn(record.inputs),
    ...exportCase(record, rebuilt, ledger),
  };
}
