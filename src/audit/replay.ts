// Makes a recorded decision again from its own inputs: the configuration, the ledger and the instant of that time.
import { checked, InputError } from '../config/input-error.js';
import type { CheckedConfig } from '../config/schema.js';
import type { CandidateCall } from '../core/approvals/comparison.js';
import { withOpenInstances } from '../core/approvals/holding.js';
import { decideRelease, type ReleaseDecision, storedCall } from '../core/approvals/release.js';
import { decide, type Examination, examine, type Reading } from '../core/decide.js';
import { Fault, type FaultCode } from '../core/fault.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import { grantSubject, type HopSubjects } from '../core/grants/subjects.js';
import { type Instant, parseInstant } from '../core/inputs/instant.js';
import type { Json } from '../encoding/json.js';
import { jsonText, parseJson } from '../encoding/json-parser.js';
import { Engine } from '../evaluator/engine.js';
import type { Extensions } from '../evaluator/extensions.js';
import { type BriefVerdict, type PathVerdict, verdictOf } from '../evaluator/result.js';
import { fetchedInputs } from '../evaluator/shapes.js';
import { SuppliedState, verifyLedgers } from '../evaluator/supplied-state.js';
import { approverOf } from '../approvers/signatures.js';
import type { PresentedPath } from '../formats/presented-path.js';
import { readRelease } from '../evaluator/release-reading.js';
import { generateKey, signerFor } from '../issue/keys.js';
import { readFrozen } from '../store/instances.js';
import { entriesAbout, incidentEntries } from '../store/records.js';
import type { Db } from '../store/tables.js';
import type { Kept, KeptInputs, KeptPath } from './kept-inputs.js';
import type { AuditRecord } from './record.js';
import { redact } from './redaction.js';
import { readSnapshot, textsOf } from './snapshot.js';
import type { Frozen } from '../core/approvals/frozen-call.js';
import { type EvaluationInput, evaluatorFor } from '../evaluator/evaluator.js';
import type { Path, Proof } from '../core/path.js';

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

const ON_ARGUMENTS: readonly FaultCode[] = [
  'ceiling_exceeded',
  'budget_exceeded',
  'forbidden_by_entry',
  'call_invalid',
];

/** With part of the arguments gone, how they met each limit can only be taken from the record. */
function limitsAsRecorded({ inputs, candidates }: Examination, { paths }: Reading, record: AuditRecord): Examination {
  if (inputs instanceof Fault) return { inputs, candidates };
  const judged = candidates.map((candidate, index) => {
    const [recorded, path] = [record.paths?.[index], paths[index] as Path];
    if (!recorded || (candidate instanceof Fault && !ON_ARGUMENTS.includes(candidate.code))) return candidate;
    if (!recorded.valid && ON_ARGUMENTS.includes(recorded.reason.code))
      return new Fault(recorded.reason.code, recorded.reason.message);
    return { path, proof: path.proof as Proof | undefined, ways: [[]] };
  });
  return { inputs: { ...inputs, call: { ...inputs.call, unmet: record.unmet } }, candidates: judged };
}

function differencesOf(record: AuditRecord, made: ReleaseDecision, paths: readonly PathVerdict[]): string[] {
  const differences = [];
  if (made.decision !== record.decision)
    differences.push(`the decision was ${record.decision}, and is now ${made.decision}`);
  const summary = (verdict: BriefVerdict | undefined, whole: boolean): string =>
    verdict?.valid ? `valid, ${verdict.level}` : `broken${whole ? ` (${verdict?.reason.code})` : ''}`;
  for (const [index, recorded] of (record.paths ?? []).entries()) {
    const kept = record.inputs?.paths[index];
    const whole =
      !!kept &&
      (!kept.withheld || (!!kept.verified && (kept.withheld !== 'proof' || !!kept.proven))) &&
      !record.inputs.call?.withheld;
    const [before, now] = [summary(recorded, whole), summary(paths[index], whole)];
    if (before !== now) differences.push(`path ${index + 1} was ${before}, and is now ${now}`);
  }
  return differences;
}

export async function replay(db: Db, record: AuditRecord, extensions: Extensions): Promise<Replay> {
  const { inputs: kept, at, state, open } = record;
  if (!kept || record.config === undefined)
    throw new InputError(`this record is of a ${record.kind}, and only a call or a release can be replayed`);
  const text = await textsOf(db, record);
  const { config, keySets } = readSnapshot(text({ sha256: record.config }));
  const paths = kept.paths.map((path) => pathOf(path, text, config));
  const engine = new Engine(config, extensions, keySets);
  const { policy } = engine;
  const { withheld, arguments: sent = '{}', ...names } = kept.call ?? {};
  const call = kept.call && ({ ...names, arguments: jsonText(text(sent)) } as CandidateCall);
  const frozen = state && record.instance ? await readFrozen(db, record.instance) : undefined;
  if (state && frozen?.digest !== record.frozen)
    throw new InputError('the frozen call of this record is missing or has been altered');

  const { request, totals, spentProofs } = kept;
  // That an instance was unknown, or someone else's, is itself an input.
  const stored = frozen?.call ?? new Fault(record.reason?.code ?? 'unknown_instance', record.reason?.message ?? '');
  const released = record.kind === 'release' ? readRelease(engine, stored, { call, paths, request }) : undefined;
  const read = released ?? engine.read({ call: call as CandidateCall, paths, request });
  const reading = {
    ...read,
    paths: read.paths.map((path, index) =>
      path instanceof Fault
        ? unsureAsRecorded(path, record.paths?.[index])
        : { ...path, proof: kept.paths[index]?.proven ?? path.proof },
    ),
  };
  const ledger = (await ledgerFor(db, record, reading, frozen)).filter(({ domain }) => policy.domains.has(domain));
  const inputs = {
    keySets: keySets.length > 0 ? keySets.map((set) => ({ ...set, asOf: at })) : undefined,
    totals,
    spentProofs,
    statusLists: kept.statusLists?.map((list) => ({ ...list, token: text(list.token) })),
  };

  const instant = parseInstant(at) as Instant;
  const supplied = new SuppliedState(policy, verifyLedgers(ledger, policy)).with(
    checked(fetchedInputs, inputs),
    instant,
  );
  const examined = examine(reading, instant, policy);
  const examination = withheld && record.kind === 'call' ? limitsAsRecorded(examined, reading, record) : examined;
  let made: ReleaseDecision;
  if (frozen && state) {
    const approver = await approverOf(db, record.signed, frozen, policy, record.seq);
    // With part of the candidate gone, how it compared can only be taken from the record.
    const recorded = record.reason?.rule === 'call' ? new Fault(record.reason.code, record.reason.message) : undefined;
    const release = { frozen: frozen.call, state, mismatch: withheld ? recorded : released?.mismatch };
    made = decideRelease(
      examination,
      { ...release, unapproved: approver instanceof Fault ? approver : undefined },
      supplied,
    );
  } else made = withOpenInstances(decide(examination, supplied), open ?? { same: false, count: 0 }, policy.limits);

  const verdicts = made.verdicts.map(verdictOf);
  const outcome = {
    decision: made.decision,
    paths: verdicts,
    differences: differencesOf(record, made, verdicts),
    gaps: gapsIn(kept),
  };
  const redacted = (json: string, capability: string): Json =>
    redact(parseJson(json).value, policy.actions.get(capability)?.redact ?? [[]]);
  const judged = frozen
    ? { ...storedCall(frozen.call), arguments: redacted(frozen.call.arguments, frozen.call.capability) }
    : call;
  const { recipients, clock, domains, actions, approvers, limits } = config;
  if (!judged) return { ...outcome, case: undefined, caseDecision: 'nothing' };
  const { representation, ...own } = judged as CandidateCall;
  const exported = { instant: at, call: own, paths, request, inputs };
  return {
    ...outcome,
    case: { config: { recipients, clock, domains, actions, approvers, limits }, ledger, ...exported },
    caseDecision:
      representation === undefined
        ? evaluatorFor(engine.with([]), ledger).evaluate(exported as EvaluationInput).decision
        : 'refuse',
  };
}
