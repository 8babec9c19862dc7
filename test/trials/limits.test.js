import { expect, test } from 'vitest';
import { byCommand, byService } from '../../bench/support/capped.js';
import { atTheLimits } from '../../bench/support/extremes.js';

// The benchmark times them all. These take the most memory.
const HUNGRY = /lists 128 deep|numbers for names|budgets|name of 40 KB/;

test.each(atTheLimits().filter(([name]) => HUNGRY.test(name)))(
  'a heap of 256 MB is enough for %s',
  async (_name, decision, make) => {
    const input = make();
    expect(await byService(input)).toMatchObject({ decision });
    expect(byCommand(input)).toMatchObject({ decision });
  },
);
