// Actions from an MCP server's list of tools.
import { isName, type JsonObject } from '../encoding/json.js';
import { resolve } from '../encoding/pointer.js';
import { quote } from '../encoding/text.js';
import { type Draft, type DraftAction, faultOfName, scopeFor } from './draft.js';

export function fromTools(tools: readonly JsonObject[]): Draft {
  const actions: DraftAction[] = [];
  const skipped: string[] = [];
  const taken = new Set<string>();
  for (const tool of tools) {
    const { name: capability, description } = tool;
    if (!isName(capability)) {
      skipped.push('a tool with no name');
      continue;
    }
    const fault = faultOfName(capability, taken);
    taken.add(capability);
    if (fault !== undefined) skipped.push(`${quote(capability)}: ${fault}`);
    else {
      const seemsReadOnly = resolve(tool, ['annotations', 'readOnlyHint']) === true;
      actions.push({
        capability,
        scope: scopeFor(capability),
        about: isName(description) ? description : undefined,
        seemsReadOnly,
        fields: [],
      });
    }
  }
  return { actions, skipped };
}
