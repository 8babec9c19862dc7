import { InputError } from '../config/input-error.js';
import { quote } from '../encoding/text.js';

/** What a service's routes are appended to, from the URL that was given as `--server`. */
export function serverBase(url: string): string {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new InputError(`--server: ${quote(url)} is not an http or https URL`);
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/+$/, '');
}
