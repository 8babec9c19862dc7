// Writes warranto.schema.json from the definition that the product itself checks against.
import { writeFileSync } from 'node:fs';
import { configJsonSchema } from '../build/config/json-schema.js';

writeFileSync('warranto.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
