// Runs someone's command on one case file, within bounds of time and output.
import { spawn } from 'node:child_process';
import { InputError } from '../config/input-error.js';

const OUTPUT_BYTES = 1024 * 1024;
const ERROR_LENGTH = 4096;

export interface Ended {
  readonly exit: number | null;
  /** Why it came to no exit code of its own. */
  readonly trouble: string | undefined;
  readonly stdout: string;
  readonly stderr: string;
}

/** The file's name travels in a variable, so the shell never reads it as code, in whichever quotes `{}` stands. */
export function scriptOf(command: string): string {
  const file = '${WARRANTO_CASE}';
  const script = command.replace(/\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"|\{\}/g, (part) => {
    if (part === '{}') return `"${file}"`;
    return part.replaceAll('{}', () => (part.startsWith("'") ? `'"${file}"'` : file));
  });
  if (!/\$\{?WARRANTO_CASE\b/.test(script))
    throw new InputError("--command needs {} where the case file goes, as in 'my-verifier {}'");
  return script;
}

export function runProgram(script: string, file: string, seconds: number, signal: AbortSignal): Promise<Ended> {
  return new Promise((resolve, reject) => {
    // A process group of its own, so that whatever it starts ends with it.
    const child = spawn('sh', ['-c', script], {
      env: { ...process.env, WARRANTO_CASE: file },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = '';
    let trouble: string | undefined;

    const endGroup = (): void => {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // Nothing was left of it.
      }
    };
    const giveUp = (why: string): void => {
      trouble ??= why;
      endGroup();
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const abort = (): void => giveUp('the run was stopped');
    const timer = setTimeout(() => giveUp(`no answer within ${seconds} s`), seconds * 1000);
    signal.addEventListener('abort', abort);

    child.stdout.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > OUTPUT_BYTES) giveUp('more than 1 MiB of output');
      else chunks.push(chunk);
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (stderr.length < ERROR_LENGTH) stderr += text;
    });
    child.on('error', ({ message }) => reject(new InputError(`--command could not be started: ${message}`)));
    child.on('exit', endGroup);
    child.on('close', (exit, killedBy) => {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
      if (killedBy) trouble ??= `a crash, by ${killedBy}`;
      // The decoder drops a byte order mark.
      resolve({ exit, trouble, stdout: new TextDecoder().decode(Buffer.concat(chunks)), stderr: stderr.trim() });
    });
  });
}
