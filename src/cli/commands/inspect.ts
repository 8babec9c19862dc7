import { InputError } from '../../config/input-error.js';
import { attempt, Fault } from '../../core/fault.js';
import { openEnvelope } from '../../core/grants/envelope.js';
import { parseRecord } from '../../core/grants/record.js';
import { SIGNER, verifyRecord } from '../../core/rules/role-separated-keys.js';
import { sha256 } from '../../crypto/hash.js';
import { viewPath } from '../../display/hop-view.js';
import { named } from '../../display/limits.js';
import { isObject } from '../../encoding/json.js';
import { JsonError, jsonText } from '../../encoding/json-parser.js';
import { writeJson } from '../../encoding/json-writer.js';
import { quote } from '../../encoding/text.js';
import type { Engine } from '../../evaluator/engine.js';
import type { Extensions } from '../../evaluator/extensions.js';
import { type Reason, reasonOf } from '../../evaluator/result.js';
import { type FoundRecord, pathsAndRecordsIn } from '../../files/any-file.js';
import { loadConfig } from '../../files/config-file.js';
import { readSource } from '../../files/source.js';
import { BUILT_IN_FORMATS } from '../../formats/index.js';
import { decodeHops, peekJws } from '../../formats/peek.js';
import type { PresentedPath } from '../../formats/presented-path.js';
import { loadPlugins } from '../plugins.js';
import { type Line, print } from '../terminal.js';
import { pathTree, reasonLines } from '../tree.js';

interface Options {
  config?: string;
  format?: string;
  json?: boolean;
  plugin?: string[];
}

interface Inspection {
  readonly decoded: object;
  readonly lines: Line[];
  readonly fault: Reason | undefined;
  readonly checked: string;
  readonly notChecked: string;
}

function partsOf(token: string): object {
  const jws = peekJws(token);
  return jws instanceof Fault ? { unreadable: jws.message } : { header: jws.header, claims: jws.claims };
}

function decodeOnly({ format: name, tokens }: PresentedPath, { formats = [], entryTypes = [] }: Extensions): void {
  const format = BUILT_IN_FORMATS.get(name) ?? formats.find((own) => own.name === name);
  if (!format) throw new Fault('format_not_accepted', `there is no format ${quote(name)}`);
  decodeHops(format, tokens, entryTypes);
}

function inspectPath(path: PresentedPath, engine: Engine | undefined, extensions: Extensions): Inspection {
  const { format, tokens, proof } = path;
  const outcome = attempt(() => (engine ? engine.reader.verify(format, tokens) : decodeOnly(path, extensions)));
  const fault = outcome instanceof Fault ? reasonOf(outcome) : undefined;
  const always = 'expiry, the proof, the audience, any call, status lists, budgets, revocations and grants';
  return {
    decoded: { format, tokens: tokens.map(partsOf), proof: proof === undefined ? undefined : partsOf(proof) },
    lines: pathTree([['bold', 'path']], viewPath(format, tokens, engine?.policy.domains), fault),
    fault,
    checked: engine ? 'form, signatures, links, narrowing and principals' : 'the form of each token',
    notChecked: engine ? always : `signatures, links and narrowing (add --config), ${always}`,
  };
}

function inspectRecord({ domain, record, envelope }: FoundRecord, engine: Engine | undefined): Inspection {
  const keys = domain === undefined ? undefined : engine?.policy.domains.get(domain)?.keys;
  const outcome = attempt(() => {
    if (engine && domain !== undefined && !keys)
      throw new Fault('record_invalid', `${quote(domain)} is not a configured domain`);
    if (keys) return verifyRecord(record, envelope, keys);
    if (domain !== undefined) openEnvelope(envelope, record);
    return parseRecord(record);
  });
  const fault = outcome instanceof Fault ? reasonOf(outcome) : undefined;
  const { parsed } = jsonText(record);
  const members = !(parsed instanceof JsonError) && isObject(parsed.value) ? parsed.value : { text: record };
  const id = sha256(record, 'hex');
  const rows = Object.entries({ ...members, id }).map(([name, value]): Line => [
    '   ',
    ['dim', `${named(name)} `.padEnd(16)],
    writeJson(value),
  ]);
  const title = outcome instanceof Fault ? '' : `  a ${outcome.type}, for an ${SIGNER[outcome.type]} key to sign`;
  const always = "its place in its grant's history, and whether later records exist";
  const shape =
    domain === undefined ? 'its shape and direction' : 'its shape and direction, and that its envelope names this text';
  return {
    decoded: { domain, id, record: members },
    lines: [
      [['bold', 'record'], title, domain === undefined ? '' : `, in ${named(domain)}`],
      ...rows,
      ...(fault ? reasonLines(fault) : []),
    ],
    fault,
    checked: keys ? `${shape}; its signature and role` : shape,
    notChecked: keys
      ? always
      : `its signature and role (${domain === undefined ? 'it has no envelope' : 'add --config'}), ${always}`,
  };
}

export async function inspect(file: string, options: Options): Promise<void> {
  const extensions = await loadPlugins(options.plugin);
  const engine = options.config === undefined ? undefined : loadConfig(options.config, extensions).engine;
  const source = readSource(file);
  const inspections = pathsAndRecordsIn(source, options.format).map((found) =>
    'path' in found ? inspectPath(found.path, engine, extensions) : inspectRecord(found.entry, engine),
  );
  if (inspections.length === 0) throw new InputError(`${source.name}: it holds no path or record`);
  for (const { decoded, lines, fault, checked, notChecked } of inspections) {
    if (options.json) print([writeJson({ ...decoded, fault, checked, notChecked })]);
    else
      print([
        ...lines,
        [['dim', `checked${fault ? ', up to the fault' : ''}: `], checked],
        [['yellow', 'not checked: '], notChecked],
        '',
      ]);
  }
  if (!options.json) print([[['dim', 'This authorizes nothing. Only `warranto evaluate` decides.']]]);
  process.exitCode = inspections.some(({ fault }) => fault) ? 1 : 0;
}
