import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { bodyOf } from '../../src/gate/upstream-http.js';

function read(maxBytes, finish) {
  const answer = new PassThrough();
  const body = bodyOf(answer, maxBytes);
  answer.write('ab');
  answer.write('cd');
  finish(answer);
  return body;
}

test('an answer is read whole, or not at all', async () => {
  expect(String(await read(4, (answer) => answer.end()))).toBe('abcd');
  await expect(read(3, (answer) => answer.end())).rejects.toThrow('larger than 3 bytes');
  await expect(read(4, (answer) => answer.destroy())).rejects.toThrow('cut short');
  await expect(read(4, (answer) => answer.destroy(new Error('reset')))).rejects.toThrow('reset');
  await expect(bodyOf(new PassThrough().destroy(), 4)).rejects.toThrow('cut short');
});
