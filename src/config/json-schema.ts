import * as z from 'zod';
import { configSchema } from './schema.js';

/** For editors. Only `warranto check` also tries the keys, and the rules between members. */
export function configJsonSchema(): object {
  const { $schema, ...rest } = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
  return { $schema, title: 'warranto.yaml', ...rest };
}
