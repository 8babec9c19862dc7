import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { fetchText } from '../../src/sources/fetch.js';
import { publisher } from '../support/publisher.js';
import { tempFolder } from '../support/stores.js';

const HAS_OPENSSL = spawnSync('openssl', ['version']).status === 0;
const fetched = (url) => fetchText(url, '*/*', 1000, new AbortController().signal);

test.runIf(HAS_OPENSSL)('each fetch has a connection of its own, also where the host offers HTTP/2', async () => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(tempFolder(), name));
  const selfSigned =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...selfSigned.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const options = { allowHTTP1: true, key: readFileSync(key), cert: readFileSync(cert) };
  const server = createSecureServer(options, ({ socket }, response) => response.end(`${socket.remotePort}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());

  // Only a new process can be told to trust the certificate.
  const program = `import { fetchText } from './build/sources/fetch.js';
    for (let round = 0; round < 4; round++)
      console.log(await fetchText('https://127.0.0.1:${server.address().port}', '*/*', 99, new AbortController().signal));`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    env: { NODE_EXTRA_CA_CERTS: cert },
  });
  expect(new Set(stdout.trim().split('\n')).size).toBe(4);
  await expect(fetched(`https://127.0.0.1:${server.address().port}`)).rejects.toThrow(/self.signed/);
});

test('an answer is taken only whole', async () => {
  const zipped = gzipSync('{"keys":[]}');
  const { url } = await publisher({
    '/zipped': (response) => response.setHeader('content-encoding', 'gzip').end(zipped),
    '/zipped-short': (response) => response.setHeader('content-encoding', 'gzip').end(zipped.subarray(0, -9)),
    '/short': (response) => response.setHeader('content-length', 99).write('{}', () => response.destroy()),
    '/switching': ({ socket }) => socket.end('HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n'),
    '/endless': ({ socket }) => socket.write('HTTP/1.0 200 OK\r\n\r\n{}'),
  });
  expect(await fetched(`${url}/zipped`)).toBe('{"keys":[]}');
  await expect(fetched(`${url}/zipped-short`)).rejects.toThrow('unexpected end');
  await expect(fetched(`${url}/short`)).rejects.toThrow('aborted');
  await expect(fetched(`${url}/switching`)).rejects.toThrow('no answer');
  await expect(fetched(`${url}/endless`)).rejects.toThrow('it took more than 5 s');
});
