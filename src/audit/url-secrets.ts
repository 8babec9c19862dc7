// A URL may hold a token, and a DPoP proof names a URL.
import { decodeJws } from '../formats/jws.js';

/** Starts a URL's query or fragment, or ends its password. Each may hold a token. */
const SECRET_PART = /[?#@]/;
const WITHHELD = 'withheld';

/** A proof that failed for the URL fails for what is kept of it too. */
export function withoutSecrets(url: string): string {
  if (!SECRET_PART.test(url)) return url;
  if (!URL.canParse(url)) return WITHHELD;
  const parsed = new URL(url);
  if (parsed.username || parsed.password) parsed.username = WITHHELD;
  parsed.password = parsed.search = parsed.hash = '';
  return parsed.href;
}

/** Whether a DPoP proof names such a URL. Hardly any does, so its claims are parsed only if their text could. */
export function namesSecrets(proof: string, depth: number): boolean {
  const claims = Buffer.from(proof.split('.')[1] ?? '', 'base64url').toString('latin1');
  if (!SECRET_PART.test(claims) && !claims.includes('\\')) return false;
  const { htu } = decodeJws(proof, depth).claims;
  return typeof htu === 'string' && SECRET_PART.test(htu) && withoutSecrets(htu) !== htu;
}
