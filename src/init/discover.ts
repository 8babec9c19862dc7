// Asks a server, or its description, what it offers.
import { InputError } from '../config/input-error.js';
import { isObject } from '../encoding/json.js';
import { readSecret } from '../files/secret.js';
import { readSource } from '../files/source.js';
import { parseYamlSource } from '../files/yaml.js';
import { httpTransport, stdioTransport } from '../gate/mcp/transports.js';
import { Connection } from '../gate/mcp/upstream.js';
import { HttpUpstream } from '../gate/upstream-http.js';
import type { Draft } from './draft.js';
import { fromOpenApi } from './from-openapi.js';
import { fromTools } from './from-tools.js';

/** What is to stand behind the gate: a command, or else an upstream. */
export interface Target {
  readonly command: readonly string[];
  readonly upstream: string | undefined;
  readonly openapi: string | undefined;
  readonly upstreamToken: string | undefined;
}

export async function discover({ command, upstream, openapi, upstreamToken: file }: Target): Promise<Draft> {
  const headers = file === undefined ? {} : { authorization: readSecret({ file, prefix: 'Bearer ' }, '.') };
  if (openapi !== undefined) {
    const description = parseYamlSource(readSource(openapi), { exactNumbers: false });
    if (!isObject(description) || description.openapi === undefined)
      throw new InputError(`${openapi}: it is not an OpenAPI 3 description`);
    return fromOpenApi(description);
  }
  const timeout = (): number => 120;
  const ignore = (): undefined => undefined;
  const connect =
    upstream === undefined
      ? stdioTransport(command, process.env)
      : httpTransport(new HttpUpstream(upstream, () => headers as Record<string, string>), timeout);
  let connection;
  try {
    connection = await Connection.open(connect, timeout, ignore, ignore);
    const { info } = connection.facts;
    const words = isObject(info) && typeof info.name === 'string' ? info.name.match(/[A-Za-z0-9]+/g) : null;
    // Clients put it before each tool's name, where there is little room.
    return { ...fromTools(await connection.tools()), ...(words && { name: words.join('-').slice(0, 32) }) };
  } catch (error) {
    throw new InputError(`the MCP server's tools cannot be listed: ${(error as Error).message}`);
  } finally {
    await connection?.close();
  }
}
