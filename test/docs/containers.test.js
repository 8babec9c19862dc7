// What can be known of the Dockerfile and the Compose file with no container engine.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { blocks, read, ROOT } from './manual.js';

const run = promisify(execFile);
const MAIN = join(ROOT, 'dist/cli/main.js');
const { warranto: service, postgres } = parse(read('compose.yaml')).services;
const lines = read('Dockerfile').replaceAll('\\\n', '').split('\n');
const all = (word) => lines.filter((line) => line.startsWith(`${word} `)).map((line) => line.slice(word.length + 1));
const last = (word) => all(word).at(-1);

const copied = all('COPY')
  .filter((line) => !line.startsWith('--from'))
  .flatMap((line) => line.split(' ').slice(0, -1));
const rules = read('.dockerignore').match(/^[^#\n].*/gm);

/** The last rule that matches a file, or a folder above it, decides. */
function getsIn(file) {
  const WILDCARDS = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '.': '\\.' };
  const source = (rule) => rule.replace(/^!/, '').replace(/\*\*\/?|[*.]/g, (found) => WILDCARDS[found]);
  return rules.findLast((rule) => new RegExp(`^${source(rule)}(?:/|$)`).test(file))?.startsWith('!') ?? true;
}

test('what the Dockerfile copies exists, and none of the sources or the corpus is ignored', () => {
  expect(copied).toEqual(expect.arrayContaining(['src', 'conformance']));
  expect(copied.filter((name) => !existsSync(join(ROOT, name)))).toEqual([]);
  const isFile = (name) => statSync(join(ROOT, name)).isFile();
  const needed = copied
    .filter((name) => name !== 'scripts')
    .flatMap((name) =>
      isFile(name) ? name : readdirSync(join(ROOT, name), { recursive: true }).map((file) => join(name, file)),
    )
    .filter((name) => isFile(name) && !name.endsWith('.DS_Store'));
  expect([...needed, 'scripts/build.js'].filter((file) => !getsIn(file))).toEqual([]);
});

test('no key, token, store or installed package gets into the build', () => {
  const names = ['a.jwk', 'a.pem', 'a.token', 'a.db', 'a.db-wal', '.env', '.npmrc', 'node_modules/a/index.js'];
  const places = ['', 'deploy/keys/', 'src/', 'src/web/', 'scripts/', 'conformance/'];
  expect(places.flatMap((place) => names.map((name) => place + name)).filter(getsIn)).toEqual([]);
});

test('the Compose file, the Dockerfile and the configuration agree, and expose nothing', () => {
  const { POSTGRES_USER, POSTGRES_DB, POSTGRES_PASSWORD } = postgres.environment;
  expect(parse(read('examples/compose/warranto.yaml')).store).toBe(
    `postgres://${POSTGRES_USER}@postgres/${POSTGRES_DB}`,
  );
  expect(POSTGRES_PASSWORD).toMatch(/^\$\{\w+:\?/);
  expect(service.environment.PGPASSWORD).toBe(POSTGRES_PASSWORD);
  expect(postgres.ports).toBeUndefined();
  expect(service.ports).toEqual([`127.0.0.1:8470:${last('EXPOSE')}`]);
  expect(service.volumes).toMatchObject([{ target: last('WORKDIR'), read_only: true }]);
  expect(last('USER')).toBe('node');
});

test.skipIf(process.platform === 'win32')(
  "the image's command serves the manual's configuration, is healthy, and stops on SIGTERM",
  async () => {
    const top = mkdtempSync(join(tmpdir(), 'warranto-containers-'));
    onTestFinished(() => rmSync(top, { recursive: true }));
    cpSync(join(ROOT, 'examples/compose'), join(top, 'examples/compose'), { recursive: true });
    const setUp = blocks('docs/operations.md', 'sh').find(({ code }) => code.includes('examples/compose'));
    const env = { ...process.env, NODE: process.execPath, MAIN };
    await run('sh', ['-ec', `warranto() { "$NODE" "$MAIN" "$@"; }\n${setUp.code}`], { cwd: top, env });

    // Only the store and the address differ from the container's.
    const cwd = join(top, service.volumes[0].source);
    const file = join(cwd, 'warranto.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace(/^store: .*/m, 'store: sqlite:./warranto.db'));
    const command = [MAIN, ...JSON.parse(last('CMD')), '--host', '127.0.0.1', '--port', '0'];
    const server = spawn(process.execPath, command, { cwd });
    onTestFinished(() => server.kill('SIGKILL'));
    const log = [];
    for await (const line of createInterface(server.stderr)) {
      log.push(line);
      if (line.includes('"listening"')) break;
    }
    expect(log.filter((line) => !line.includes('"level":"info"'))).toEqual([]);

    const { port } = new URL(JSON.parse(log.at(-1)).url);
    const [, ...check] = JSON.parse(/\[.*/.exec(last('HEALTHCHECK').replace(last('EXPOSE'), port))[0]);
    await run(process.execPath, check);
    server.kill('SIGTERM');
    expect(await once(server, 'exit')).toEqual([0, null]);
    await expect(run(process.execPath, check)).rejects.toMatchObject({ code: 1 });
  },
);
