// What is sent. An input's `next` makes one request, `{ paths, text }`, whose arguments have never been sent before.
import { randomBytes } from 'node:crypto';
import { generateKey } from '../../dist/issue/index.js';
import { CALL } from '../support/deployment.js';
import { signers, stopped, world } from './world.js';

/** The last holder of the chains that go through gates, since `wrap` has one key. */
export const agent = generateKey();
export const ALMOST_MIB = 1_040_000;
const DELEGATION = 'agent-delegation';

export const repeated = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const prose = (bytes) => 'A line of "text", as in a file.\n'.repeat(bytes / 35);
export const rows = (bytes) =>
  repeated(bytes / 58, (index) => ({
    id: 10_000 + index,
    sku: `item-${10_000 + index}`,
    price: 1000.25 + (index % 900),
    ok: true,
  }));

export const fresh =
  (format, hops, { paths = 1, by = world, ...options } = {}) =>
  () =>
    repeated(paths, () => by.chain(format, hops, options));

export function seen(...shape) {
  let chains;
  return () => (chains ??= fresh(...shape)());
}

let serial = 0;

/** `weight` is roughly how many plain calls it costs, so that each input takes a like share of a round. */
export function input(name, chains, { content = 'A line of text, as in a file.', args, ...rest } = {}) {
  const json = JSON.stringify(content);
  const present = (held, members) =>
    held.map((chain) => world.proven(chain, { ...CALL, arguments: { ...members, content } }));
  const next = () => {
    const [held, members] = [chains(), { ...CALL.arguments, ...args, serial: ++serial }];
    const text = `${JSON.stringify(members).slice(0, -1)},"content":${json}}`;
    // A hold is released with another proof.
    const again = rest.expected === 'hold' ? { text, paths: present(held, members) } : undefined;
    return { text, paths: present(held, members), again, fetches: rest.fetches };
  };
  return { name, next, expected: 'allow', weight: 1, receipt: `received ${content.length} items`, ...rest };
}

function forged() {
  const [[signed], [other]] = repeated(2, () => world.chain('oauth', 1, { bearer: true }).path.tokens);
  const token = signed.slice(0, signed.lastIndexOf('.')) + other.slice(other.lastIndexOf('.'));
  return [{ path: { format: 'oauth', tokens: [token] } }];
}

const junk = () => [{ path: { format: 'aat', tokens: [randomBytes(600).toString('base64url')] } }];

const byAlgorithm = ['aat', DELEGATION, 'oauth'].flatMap((format) =>
  Object.entries(signers)
    .filter(([algorithm]) => algorithm !== 'RS256' || format === 'oauth')
    .map(([algorithm, by]) => {
      const gated = format === DELEGATION && by === world;
      const chains = fresh(format, format === 'oauth' ? 1 : 3, { by, last: gated && agent });
      const weight = by === world ? 1 : 2;
      return input(`New \`${format}\`, ${algorithm}`, chains, { weight, ...(gated && { gates: 'SQLite' }) });
    }),
);
const usual = seen(DELEGATION, 3, { last: agent });
const large = (name, chains, more) =>
  Object.entries({ text: prose, rows }).map(([kind, make]) =>
    input(`1 MiB of ${kind}${name}`, chains, { content: make(ALMOST_MIB), weight: 12, ...more }),
  );

/** Unless its name says otherwise, each has three hops (one for `oauth`), a fresh proof and 100 bytes of arguments. */
export const INPUTS = [
  ...byAlgorithm,
  input('Seen `aat`', seen('aat', 3)),
  input('Seen `agent-delegation`', usual, { gates: 'both' }),
  input('Seen bearer token', seen('oauth', 1, { bearer: true }), { gates: 'SQLite', keyless: true }),
  input(
    'The same, with a JWKS and a status list',
    seen('oauth', 1, { bearer: true, key: world.provider.privateKey, status: world.status }),
    { fetches: true },
  ),
  input('New `aat`, 1 hop', fresh('aat', 1)),
  input('New `aat`, 16 hops', fresh('aat', 16), { weight: 6 }),
  input('New `aat`, 16 paths', fresh('aat', 3, { paths: 16 }), { weight: 12 }),
  input('Seen, 16 paths of 16 hops', seen(DELEGATION, 16, { paths: 16 }), { weight: 6 }),
  ...large('', usual, { gates: 'SQLite' }),
  ...large(', `aat`', seen('aat', 3)),
  input('Hold, approve, release, outcome', usual, {
    args: { amount: 500 },
    expected: 'hold',
    weight: 2,
    gates: 'both',
  }),
  input('Refused by state', seen(DELEGATION, 3, { last: agent, principal: stopped }), {
    expected: 'refuse',
    gates: 'SQLite',
  }),
  input('A forged signature', forged, { expected: 'refuse' }),
  input('Junk', junk, { expected: 'refuse' }),
];
