import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { sha256 } from '../../crypto/hash.js';
import type { Algorithm } from '../../crypto/public-key.js';
import { createFile } from '../../files/create.js';
import { fileError } from '../../files/source.js';
import { generateKey, type KeyRole } from '../../issue/keys.js';
import { note, print, printJson } from '../terminal.js';

function clientToken(file = 'client.token'): void {
  const token = randomBytes(32).toString('base64url');
  createFile(file, `${token}\n`);
  note(`Wrote the token to ${file} (mode 0600). Its hash, for "tokenSha256" under "clients", is:`);
  print([sha256(token, 'hex')]);
}

export function keygen(
  role: KeyRole | 'client',
  given: string | undefined,
  { alg, kid }: { alg: Algorithm; kid?: string },
): void {
  if (role === 'client') return clientToken(given);
  const file = given ?? `${role}.jwk`;
  const publicFile = `${file.replace(/\.(?:jwk|json)$/, '')}.pub.jwk`;
  const { privateKey, publicKey } = generateKey({ role, algorithm: alg, kid });
  // Looked at first, so that half a pair is never left behind.
  if (existsSync(publicFile)) throw fileError(existsSync(file) ? file : publicFile, { code: 'EEXIST' });
  createFile(file, `${JSON.stringify(privateKey)}\n`);
  createFile(publicFile, `${JSON.stringify(publicKey)}\n`, 0o644);
  note(`Wrote the private key to ${file} (mode 0600), and the public key to ${publicFile}.`);
  printJson(publicKey, 0);
}
