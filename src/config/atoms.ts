import * as z from 'zod';
import { parseDuration } from '../encoding/duration.js';

export const name = z.string().min(1, 'must not be empty');
export const names = z.array(name).min(1, 'must not be empty');
export const seconds = z
  .number()
  .positive()
  .max(366 * 86_400);

export const duration = z
  .union([z.number(), z.string()])
  .transform((given) => (typeof given === 'number' ? given : (parseDuration(given) ?? 0)))
  .refine(
    (given) => given > 0 && given <= 366 * 86_400,
    'expected seconds, or a duration such as 15m, of a year at most',
  );
