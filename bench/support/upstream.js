// What stands behind a gate: one trivial tool under two names, as `stdio`, `mcp PORT` or `api PORT`.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

const [kind, port] = process.argv.slice(2);
const receipt = ({ content }) => `received ${content.length} items`;

async function connect(transport) {
  const server = new McpServer({ name: 'bench', version: '1' });
  for (const name of ['save', 'payments.transfer']) {
    server.registerTool(name, { inputSchema: { serial: z.number(), content: z.unknown() } }, (args) => ({
      content: [{ type: 'text', text: receipt(args) }],
    }));
  }
  await server.connect(transport);
  return transport;
}

const sessions = new Map();
const handlers = {
  async api(request, response) {
    const answer = JSON.stringify({ text: receipt(JSON.parse(await text(request))) });
    response.setHeader('content-type', 'application/json').end(answer);
  },
  async mcp(request, response) {
    const transport =
      sessions.get(request.headers['mcp-session-id']) ??
      (await connect(
        new StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          enableJsonResponse: true,
          onsessioninitialized: (id) => void sessions.set(id, transport),
        }),
      ));
    await transport.handleRequest(request, response);
  },
};

if (kind === 'stdio') await connect(new StdioServerTransport());
else {
  createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
    request.method === 'GET' ? response.end() : handlers[kind](request, response),
  ).listen(Number(port), '127.0.0.1');
}
