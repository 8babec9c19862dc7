export { type Agent, type AgentOptions, createAgent } from './agent.js';
export type { McpClient } from './mcp.js';
export type { HeldCall } from './wait.js';
export type { RefusingRoute, Route } from '../wire/routes.js';
