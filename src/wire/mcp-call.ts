// An MCP request as a call. The gate judges this call, and an agent's aat proof covers it.
import { JsonText, jsonText } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import type { Asked } from './asked.js';
import { JUDGED_METHODS } from './names.js';

/** Whether a request is judged, and so needs no other check of who sends it. */
export function isJudged(method: unknown): method is string {
  return method === 'tools/call' || method === 'tasks/get' || JUDGED_METHODS.includes(method as string);
}

/** The arguments of a tool call, which were read as text. */
export function toolArguments({ arguments: given }: { arguments?: unknown }): JsonText {
  return given instanceof JsonText ? given : jsonText('{}');
}

/** What a judged request asks. */
export function mcpCall(method: string, params: Readonly<Record<string, unknown>>): Asked {
  if (method === 'tasks/get') return { id: String(params.taskId) };
  if (method === 'tools/call') return { capability: String(params.name), arguments: toolArguments(params) };
  return { capability: method, arguments: jsonText(writeJson({ ...params, _meta: undefined })) };
}
