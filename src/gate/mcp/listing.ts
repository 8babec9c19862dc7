// What a client is told of the server: its name, and only those tools and features that are declared.
import type { JsonObject } from '../../encoding/json.js';
import { JUDGED_METHODS } from '../../wire/names.js';
import { LEGACY, MODERN, SERVER_META, TASKS } from './protocol.js';
import { RELEASE_TOOL } from './results.js';
import type { Connection } from './upstream.js';

type Declared = ReadonlyMap<string, unknown>;

function capabilitiesOf({ facts }: Connection, actions: Declared, listChanged: boolean): object {
  const offered = (name: string, prefix: string): object | undefined =>
    facts.capabilities[name] && JUDGED_METHODS.some((method) => method.startsWith(prefix) && actions.has(method))
      ? {}
      : undefined;
  return {
    tools: { listChanged },
    resources: offered('resources', 'resources/'),
    prompts: offered('prompts', 'prompts/'),
    completions: offered('completions', 'completion/'),
  };
}

export function initializeResult(server: Connection, actions: Declared, params: JsonObject, listens: boolean): object {
  return {
    protocolVersion: LEGACY.find((known) => known === params.protocolVersion) ?? LEGACY[0],
    serverInfo: server.facts.info,
    instructions: server.facts.instructions,
    capabilities: capabilitiesOf(server, actions, listens),
  };
}

export function discoverResult(server: Connection, actions: Declared): object {
  return {
    supportedVersions: [MODERN],
    capabilities: { ...capabilitiesOf(server, actions, false), extensions: { [TASKS]: {} } },
    instructions: server.facts.instructions,
    _meta: { [SERVER_META]: server.facts.info },
  };
}

export async function toolsResult(server: Connection, actions: Declared): Promise<object> {
  const listed = server.facts.capabilities.tools ? await server.tools() : [];
  const declared = listed.filter(
    ({ name }) => typeof name === 'string' && actions.has(name) && !JUDGED_METHODS.includes(name),
  );
  // The server's own tasks are not offered through the gate.
  return { tools: [...declared.map((tool) => ({ ...tool, execution: undefined })), RELEASE_TOOL] };
}
