// An HTTP gate as `warranto gate` assembles it, in this process, on a store that is thrown away.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AuditRecord } from '../audit/record.js';
import { Engine } from '../evaluator/engine.js';
import { withKeyFiles } from '../files/key-files.js';
import { assemble, standBeforeApi } from '../gate/assemble.js';
import { createLog, shutDown } from '../service/lifecycle.js';
import { Metrics } from '../service/metrics.js';
import type { Verifier } from '../verifier/api.js';
import { StatefulVerifier } from '../verifier/verifier.js';
import { Cast } from './cast.js';
import { openShop, type Shop } from './shop.js';

export interface Stage {
  readonly cast: Cast;
  readonly shop: Shop;
  readonly verifier: Verifier;
  /** The gate's address. */
  readonly url: string;
  /** The newest audit record of a kind. Causes are there, and never in what the agent is told. */
  readonly latest: (kind: AuditRecord['kind']) => Promise<AuditRecord>;
}

/** However `play` ends, everything is closed and removed. */
export async function onStage<T>(play: (stage: Stage) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'warranto-demo-'));
  const closers: (() => unknown)[] = [];
  try {
    const cast = new Cast();
    const log = createLog('error');
    const shop = await openShop();
    closers.push(() => shop.close());

    const engine = new Engine(withKeyFiles(cast.config, folder), {});
    const verifier = await StatefulVerifier.start(engine, { folder, log });
    closers.push(() => verifier.close());
    await verifier.append([cast.grant()]);

    const assembly = assemble({ verifier, metrics: new Metrics(verifier), log }, { credentials: () => ({}) });
    const { app, site } = assembly;
    const upstream = standBeforeApi(assembly, shop.url);
    closers.push(() => shutDown(app).then(() => upstream.close()));
    site.url = await app.listen({ host: '127.0.0.1', port: 0 });

    const latest: Stage['latest'] = async (kind) => {
      for await (const records of verifier.audit.search({}, Infinity)) {
        const found = records.find((record) => record.kind === kind);
        if (found) return found;
      }
      throw new Error(`the audit log has no record of a ${kind}`);
    };
    return await play({ cast, shop, verifier, url: site.url, latest });
  } finally {
    for (const close of closers.reverse()) await close();
    rmSync(folder, { recursive: true, force: true });
  }
}
