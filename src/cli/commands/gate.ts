import { upstreamUrl } from '../../config/gate.js';
import { checked, InputError } from '../../config/input-error.js';
import { exposure } from '../../files/exposure.js';
import { standBeforeApi } from '../../gate/assemble.js';
import { addMcpOverHttp } from '../../gate/mcp/over-http.js';
import { httpTransport, stdioTransport } from '../../gate/mcp/transports.js';
import { isWorker } from '../../service/workers.js';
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

export function gate(command: string[], options: GateOptions): Promise<void> {
  return runServer(options, checker(), async (running) => {
    const { file, log } = running;
    const assembly = assembleFor(running, options);
    const { config } = assembly;
    const url = checked(upstreamUrl.optional(), options.upstream, ['--upstream']) ?? config().upstream;
    if ((url === undefined) === (command.length === 0))
      throw new InputError('name what stands behind the gate, once: a command after --, or an upstream');
    if (config().routes) {
      if (url === undefined)
        throw new InputError('"gate.routes" makes an HTTP gate, which needs an upstream and no command');
      const upstream = standBeforeApi(assembly, url);
      return serverOf(assembly, () => upstream.close());
    }
    if (isWorker) throw new InputError('--workers is for an HTTP gate: an MCP gate keeps one session with its server');
    const exposed = exposure(command, filesOf(file));
    if (exposed !== undefined) log.warn({}, exposed);
    const connect =
      url === undefined
        ? stdioTransport(command, serverEnvironment(file))
        : httpTransport(assembly.upstreamAt(url), () => config().timeout);
    const mcp = await startMcpGate(assembly, connect, url ?? command.join(' '));
    addMcpOverHttp(assembly.app, mcp);
    return serverOf(assembly, () => mcp.supervisor.close());
  });
}
