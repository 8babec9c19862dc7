import { type MappingProfile, profileFaults, profileHash } from '../caid/mapping.js';
import type { Mapping, PinnedProfile } from '../core/approvals/comparison.js';
import type { Action } from '../core/policy.js';
import { parsePointer, type Pointer, POINTER } from '../encoding/pointer.js';
import { quote } from '../encoding/text.js';
import { fromSeconds } from '../encoding/time.js';
import { compileConditions } from './conditions.js';
import type { Location, Problem } from './input-error.js';
import type { ActionConfig } from './schema.js';

function compileMapping(
  { caid, material }: ActionConfig,
  pointerOf: (name: string) => Pointer,
  at: Location,
  problems: Problem[],
): Mapping | undefined {
  if (!caid) return undefined;
  const before = problems.length;
  const pinned = ({ pin, profile }: typeof caid.arguments, ...steps: Location): PinnedProfile => {
    const here = [...at, 'caid', ...steps];
    const faults = profileFaults(profile, [caid.type]);
    if (profile.loss_policy === 'declared-source-semantic-loss')
      faults.push('it declares a loss, and so never matches');
    for (const message of faults) problems.push({ at: [...here, 'profile'], message });
    const hash = profileHash(profile);
    if (hash !== pin)
      problems.push({ at: [...here, 'pin'], message: `does not pin this profile, whose hash is ${hash}` });
    return { pin, profile: profile as unknown as MappingProfile };
  };
  const own = pinned(caid.arguments, 'arguments');
  const others = Object.entries(caid.representations).map(
    ([name, written]) => [name, pinned(written, 'representations', name)] as const,
  );

  // A mapping that drops a material field would match calls that differ in it.
  if (material === 'all')
    problems.push({ at: [...at, 'material'], message: 'must list its fields, for "caid" to map each of them' });
  else if (problems.length === before) {
    const mapped = own.profile.material_source_paths.map(parsePointer);
    for (const name of material) {
      if (mapped.some((path) => path.every((step, index) => step === pointerOf(name)[index]))) continue;
      problems.push({ at: [...at, 'caid', 'arguments'], message: `does not map the material field ${quote(name)}` });
    }
  }
  return { type: caid.type, own, representations: new Map(others) };
}

export function compileAction(capability: string, written: ActionConfig, problems: Problem[]): Action {
  const at = ['actions', capability];
  const fields = new Map(
    Object.entries(written.fields).map(([name, field]) => [
      name,
      { at: field.at === undefined ? [name] : parsePointer(field.at), type: field.type },
    ]),
  );
  const pointerOf = (name: string): Pointer => fields.get(name)?.at ?? [name];
  return {
    class: written.class ?? capability,
    scope: written.scope ?? capability,
    fields,
    material: written.material,
    unattended: compileConditions(written.unattended, [...at, 'unattended'], problems),
    holdFor: fromSeconds(written.holdFor),
    outcomeWithin: fromSeconds(written.outcomeWithin),
    selfApproval: written.selfApproval,
    // A pointer taken for a field's name would redact nothing, without a word.
    redact: written.redact.map((name) =>
      !fields.has(name) && POINTER.test(name) ? parsePointer(name) : pointerOf(name),
    ),
    mapping: compileMapping(written, pointerOf, at, problems),
  };
}
