// No label says why a call was refused: whoever can read these must learn no more than a caller does.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { StatefulVerifier } from '../verifier/verifier.js';
import type { Fetched } from '../sources/fetched.js';
import { isWorker, shareMetrics } from './workers.js';

export class Metrics {
  readonly registry = new Registry();
  /** In Prometheus's format. With several workers, that of them all. */
  readonly text = isWorker ? shareMetrics(this.registry) : (): Promise<string> => this.registry.metrics();
  private readonly decisions;
  private readonly seconds;
  private readonly dispositions;
  readonly reloaded: Gauge;

  constructor(verifier: StatefulVerifier) {
    const registers = [this.registry];
    collectDefaultMetrics({ register: this.registry });
    this.decisions = new Counter({
      name: 'warranto_decisions_total',
      help: 'Decisions, by kind and answer.',
      labelNames: ['kind', 'decision'],
      registers,
    });
    this.dispositions = new Counter({
      name: 'warranto_dispositions_total',
      help: 'Dispositions that were recorded.',
      labelNames: ['verb'],
      registers,
    });
    this.seconds = new Histogram({
      name: 'warranto_decision_seconds',
      help: 'From a whole request to its durable answer.',
      buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5],
      registers,
    });
    this.reloaded = new Gauge({
      name: 'warranto_config_last_reload_successful',
      help: '0 if the last reload failed, and the old configuration stayed.',
      aggregator: 'min',
      registers,
    });
    this.reloaded.set(1);
    const bySource = (name: string, help: string, holds: (source: Fetched<unknown>) => boolean): Gauge =>
      new Gauge({
        name,
        help,
        labelNames: ['source'],
        aggregator: 'min',
        registers,
        collect() {
          this.reset();
          for (const source of verifier.sources)
            this.set({ source: source.origin.name.replace(/\?.*/s, '') }, Number(holds(source)));
        },
      });
    bySource(
      'warranto_source_usable',
      '0 once a key set or status list is past its maximum age.',
      (source) => !!source.usable(verifier.now()),
    );
    bySource(
      'warranto_source_last_fetch_successful',
      '0 while its fetches fail.',
      ({ failure }) => failure === undefined,
    );
    new Gauge({
      name: 'warranto_ready',
      help: '1 when it can decide, and 0 when /healthz says that it cannot.',
      aggregator: 'min',
      registers,
      collect() {
        this.set(verifier.troubles().length === 0 ? 1 : 0);
      },
    });
  }

  /** Starts the clock. The function that it returns counts the answer, and passes it on. */
  deciding(kind: 'call' | 'release'): <Answer extends { decision: string }>(answer: Answer) => Answer {
    const start = performance.now();
    return (answer) => {
      this.decisions.inc({ kind, decision: answer.decision });
      this.seconds.observe((performance.now() - start) / 1000);
      return answer;
    };
  }

  disposed(verb: string): void {
    this.dispositions.inc({ verb });
  }
}
