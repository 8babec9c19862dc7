import * as z from 'zod';

export const PAGE = 50;
/** Where the page before ended. PostgreSQL fails on a NUL, which no key has. */
export const cursor = z
  .string()
  .refine((text) => !text.includes('\0'), 'expected what `next` gave')
  .optional();
