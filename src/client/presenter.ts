// The agent's paths, for the one gate that may have them.
import { InputError } from '../config/input-error.js';
import type { HttpRequest } from '../core/path.js';
import type { PresentedPath } from '../formats/presented-path.js';
import { type Asked, callOf } from '../wire/asked.js';
import type { AgentOptions } from './agent.js';
import { proven } from './credentials.js';

export class Presenter {
  /** The path of the gate's public URL, which a proxy takes off. */
  readonly prefix: string;
  private origin: string | undefined;

  constructor(private readonly options: AgentOptions) {
    const gate = options.publicUrl === undefined ? undefined : new URL(options.publicUrl);
    this.prefix = gate?.pathname.replace(/\/$/, '') ?? '';
    this.origin = gate?.origin;
  }

  /** Only an aat proof covers the call, so only then is it worked out. */
  async withProofs(request: HttpRequest, asked: () => Asked): Promise<PresentedPath[]> {
    const { key, recipient } = this.options;
    const paths = await this.pathsFor(request.url);
    if (!paths.some(({ format }) => format === 'aat')) return proven(paths, key, undefined, request);
    if (recipient === undefined) throw new InputError('an aat proof needs "recipient"');
    return proven(paths, key, callOf(asked(), recipient), request);
  }

  async withoutProofs(url: string): Promise<PresentedPath[]> {
    return (await this.pathsFor(url)).map(({ format, tokens }) => ({ format, tokens }));
  }

  /** A URL may have come from a model, or from an answer, and a token must not follow it. */
  private async pathsFor(url: string): Promise<readonly PresentedPath[]> {
    const { origin } = new URL(url);
    this.origin ??= origin;
    if (origin !== this.origin)
      throw new InputError(`this agent's paths are for ${this.origin}, and were not sent to ${origin}`);
    return typeof this.options.paths === 'function' ? this.options.paths() : this.options.paths;
  }
}
