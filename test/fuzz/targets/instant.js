// Instants, against BigInt calendar arithmetic.
import assert from 'node:assert/strict';
import { microseconds } from '../naive.js';

const YEARS = [0, 1, 99, 100, 1684, 1900, 1969, 1970, 2000, 2024, 2027, 2100, 2242, 2255, 9999];
/** Past 2^53 microseconds a double rounds. In the year 9999 its steps are this wide. */
const WIDEST_STEP = 32n;

const distance = (a, b) => (a < b ? b - a : a - b);

function instantText({ pick, below, digits, oneIn }) {
  const two = (least, most) =>
    String(oneIn(30) ? pick([0, most + 1]) : pick([least, most, least + below(most - least)])).padStart(2, '0');
  const year = String(pick([pick(YEARS), below(10_000), 1684 + below(572)])).padStart(4, '0');
  const date = oneIn(8) ? `02-${two(28, 29)}` : `${two(1, 12)}-${two(1, 31)}`;
  const fraction = pick(['', '.999999', '.000001', `.${digits(1 + below(12))}`]);
  const zone = oneIn(2) ? pick('ZZz') : `${pick('+-')}${two(0, 23)}:${two(0, 59)}`;
  return `${year}-${date}${pick('TTt')}${two(0, 23)}:${two(0, 59)}:${oneIn(12) ? 60 : two(0, 59)}${fraction}${zone}`;
}

export async function create(load) {
  const { formatInstant, parseInstant } = await load('encoding/time.js');
  return {
    words: [...'0123456789-+:.,TZ \n\0٣３−', '00', '24', '60', '+00:00', '-00:00', '+0000', 'UTC'],
    generate: instantText,
    check(text) {
      const [instant, wanted] = [parseInstant(text), microseconds(text)];
      if (typeof wanted === 'string') {
        assert.equal(instant, undefined);
        return `refused: ${wanted}`;
      }
      assert.notEqual(instant, undefined, 'a valid instant was refused');
      const slack = Number.isSafeInteger(Number(wanted)) ? 0n : WIDEST_STEP;
      assert.ok(distance(BigInt(instant), wanted) <= slack, `read ${instant}, not ${wanted}`);
      const written = formatInstant(instant);
      if (
        wanted < microseconds('0000-01-01T00:00:00Z') ||
        wanted + slack > microseconds('9999-12-31T23:59:59.999999Z')
      ) {
        assert.ok(distance(BigInt(Date.parse(written)) * 1000n, wanted) <= 1000n + slack, `wrote ${written}`);
        return 'accepted: beyond four-digit years in UTC';
      }
      assert.match(written, /T\d\d:\d\d:[0-5]\d(?:\.(?!0{6})\d{6})?Z$/);
      assert.ok(distance(microseconds(written), BigInt(instant)) <= slack, `wrote ${written}`);
      return slack ? 'accepted: rounded' : `accepted: exact${text.includes(':60') ? ', leap second' : ''}`;
    },
  };
}
