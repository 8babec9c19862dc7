// Decimal strings, and their comparison with a constraint's limit, against BigInt rationals.
import assert from 'node:assert/strict';
import { splitHead } from '../engine.js';
import { numberText } from '../grammar.js';
import { compare, rational, survives, treeOf } from '../naive.js';

const isNumber = (text) => /^[-\d]/.test(text) && treeOf(text)?.text === text;

/** A limit in plain notation, perhaps moved by far less than a double can tell. */
function near({ pick, below }, limit) {
  const { digits, power } = rational(String(Number(limit)));
  const places = Math.max(0, -Number(power)) + pick([0, 1, below(30), 390 + below(10)]);
  const scaled = digits * 10n ** (power + BigInt(places)) + pick([-1n, 0n, 1n]);
  const text = String(scaled < 0n ? -scaled : scaled).padStart(places + 1, '0');
  return `${scaled < 0n ? '-' : ''}${places ? `${text.slice(0, -places)}.${text.slice(-places)}` : text}`;
}

export async function create(load) {
  const { parseDecimal, survivesDouble } = await load('encoding/decimal.js');
  const { parseJson } = await load('encoding/json-parser.js');
  const { parseBound, satisfies } = await load('core/constraints/bounds.js');
  const { Fault } = await load('core/fault.js');
  const bound = (type, json) => parseBound(type, parseJson(`{"${type}":${json}}`).value);

  function checkBounds(value, limit, order) {
    const meets = (type, json) => satisfies(bound(type, json), value);
    assert.deepEqual(
      [meets('max', limit), meets('min', limit), meets('one_of', `[null,${limit}]`), meets('not_one_of', `[${limit}]`)],
      [order <= 0, order >= 0, order === 0, order !== 0],
    );
  }

  return {
    head: true,
    words: [...'0019-+.,eE_ \n\0٣３−', '00', '0x', 'NaN', 'Infinity', 'e-7', 'e400', '0'.repeat(20), '9'.repeat(380)],
    generate(random) {
      const limit = numberText(random);
      return `${limit}\n${random.oneIn(2) && Number.isFinite(Number(limit)) ? near(random, limit) : numberText(random)}`;
    },
    check(input) {
      const [limit, text] = splitHead(input);
      for (const number of [limit, text].filter(isNumber)) {
        assert.equal(survivesDouble(number, Number(number)), survives(number), `survivesDouble(${number})`);
      }
      if (isNumber(text) && survives(text) && survives(limit)) {
        checkBounds(parseJson(text).value, limit, compare(rational(text), rational(limit)));
      }
      const value = parseDecimal(text);
      const flaw = !isNumber(text) ? 'syntax' : /e/i.test(text) ? 'exponent' : text.length > 400 && 'too long';
      assert.equal(value === undefined, !!flaw, flaw ? `accepted, despite: ${flaw}` : 'a decimal was refused');
      if (flaw) return `refused: ${flaw}`;
      assert.deepEqual(rational(value.toFixed()), rational(text));
      if (!survives(limit)) {
        assert.throws(
          () => bound('max', limit),
          (error) => error instanceof Fault && error.code === 'malformed',
        );
        return 'refused: inexact limit';
      }
      const order = compare(rational(text), rational(limit));
      checkBounds(value, limit, order);
      const isListed = order === 0 && !/e/i.test(limit);
      assert.equal(satisfies(bound('one_of', `["${limit}"]`), value), isListed);
      assert.equal(satisfies(bound('not_one_of', `["${limit}"]`), value), !isListed);
      const hidden = order !== 0 && Number(text) === Number(limit) ? ', by less than a double tells' : '';
      return `accepted: ${['below', 'at', 'above'][order + 1]} the limit${hidden}`;
    },
  };
}
