import type { GateConfig } from '../config/gate.js';
import type { Metrics } from '../service/metrics.js';
import type { Enforcer } from './enforcer.js';
import type { Site } from './site.js';

/** What either gate is built on. */
export interface GateParts {
  readonly enforcer: Enforcer;
  readonly site: Site;
  readonly metrics: Metrics;
  /** The one that is in force now. */
  readonly config: () => GateConfig;
}
