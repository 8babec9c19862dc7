import { proven } from '../../client/credentials.js';
import { InputError } from '../../config/input-error.js';
import type { ConfigFile } from '../../files/config-file.js';
import { exposure } from '../../files/exposure.js';
import { readKey } from '../../files/key-file.js';
import { parsePath } from '../../files/path-file.js';
import { readSource } from '../../files/source.js';
import type { PresentedPath } from '../../formats/presented-path.js';
import type { Credentials } from '../../gate/enforcer.js';
import { serveStdio } from '../../gate/mcp/over-stdio.js';
import { stdioTransport } from '../../gate/mcp/transports.js';
import { type Asked, callOf } from '../../wire/asked.js';
import {
  assembleFor,
  checker,
  filesOf,
  type GateOptions,
  serverEnvironment,
  serverOf,
  startMcpGate,
} from './gate-setup.js';
import { runServer } from './serve.js';

type WrapOptions = GateOptions & { path: string[]; key?: string; format?: string; cwd?: string };

/** The file is read each time, so that its token can be renewed, and parsed only when its text has changed. */
function pathIn(file: string, format: string | undefined): () => PresentedPath {
  let last: { text: string; path: PresentedPath } | undefined;
  return () => {
    const source = readSource(file);
    if (last?.text !== source.text) last = { text: source.text, path: parsePath(source, format) };
    return last.path;
  };
}

export function wrap(command: string[], options: WrapOptions): Promise<void> {
  if (options.cwd !== undefined) process.chdir(options.cwd);
  const key = options.key === undefined ? undefined : readKey(options.key);
  const readers = options.path.map((file) => pathIn(file, options.format));
  const paths = (): PresentedPath[] => readers.map((read) => read());
  const common = checker();
  const check = (file: ConfigFile): void => {
    common(file);
    const exposed = exposure(command, [
      ...filesOf(file),
      ...options.path,
      ...(options.plugin ?? []),
      ...(options.key === undefined ? [] : [options.key]),
    ]);
    if (exposed !== undefined) throw new InputError(`refusing to start: ${exposed}`);
  };

  return runServer({ ...options, sharesPort: true }, check, async (running) => {
    const { file, log, verifier } = running;
    const assembly = assembleFor(running, options);
    const { recipient } = assembly.site;
    const request = { method: 'POST', url: URL.canParse(recipient) ? recipient : 'stdio:warranto' };
    const prove = (asked: Asked): PresentedPath[] => proven(paths(), key, callOf(asked, recipient), request);
    // A wrong key, or an expired path, is better found now than at each call.
    prove({ id: '' });
    if ((await verifier.recognises(paths(), recipient)) !== true)
      log.warn(
        {},
        "the agent's path is expired or not trusted, so every call will be refused; `warranto inspect --config` says more",
      );
    const credentials = (asked: Asked): Credentials => {
      try {
        return { request, paths: prove(asked) };
      } catch (error) {
        log.warn({ cause: (error as Error).message }, 'no proof could be made');
        return { request, paths: [] };
      }
    };

    const gate = await startMcpGate(assembly, stdioTransport(command, serverEnvironment(file)), command.join(' '));
    const maxBytes = file.engine.policy.limits.requestBytes;
    const serve = async (): Promise<string> => {
      await serveStdio(process.stdin, process.stdout, { gate, credentials, maxBytes });
      return 'the client has gone';
    };
    const close = (): Promise<void> => {
      process.stdin.destroy();
      return gate.supervisor.close();
    };
    return serverOf(assembly, close, serve);
  });
}
