import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { openDesk, UNKNOWN_ID } from '../support/desk.js';
import {
  eventually,
  expectReplays,
  issuerKey,
  publisher,
  redirect,
  refresh,
  setOf,
  trusting,
} from '../support/publisher.js';
import { deploy, presenting, realNow, serve, serviceConfig } from '../support/service.js';
import { newStore, tempFolder } from '../support/stores.js';
import { config, ISSUER, keyPair, keys, NOW, PAY, record, tokens } from '../support/world.js';

const [first, second] = [keyPair('first'), keyPair('second', 'ES256')];
const UNAVAILABLE = 'unavailable: keys_unavailable';
const METADATA = '/.well-known/openid-configuration';
const unheardOf = (kid) => ({ ...keys.stranger, kid });
const by = (desk, signer, claims) => desk.submitting(desk.chain([{ signer, claims }]));

async function withJwks(source, ...more) {
  const provider = await publisher({ '/jwks': setOf(first) });
  const desk = await openDesk({ domain: trusting({ jwksUrl: `${provider.url}/jwks`, ...source }, ...more) });
  return { provider, desk, publish: (...pairs) => (provider.routes['/jwks'] = setOf(...pairs)) };
}

describe('where keys come from', () => {
  test('a JWKS URL is fetched once, however many calls follow', async () => {
    const { provider, desk } = await withJwks();
    for (let round = 0; round < 3; round++) expect(await by(desk, first)).toBe('allow');
    expect(provider.hits).toEqual(['/jwks']);
  });

  test('a host that drops a connection when it is used again does not fail a fetch', async () => {
    const used = new WeakSet();
    const once = (response, { socket }) =>
      used.has(socket) ? socket.destroy() : (used.add(socket), response.end(JSON.stringify(setOf(first))));
    const { url, hits } = await publisher({ '/jwks': once });
    for (let start = 0; start < 3; start++)
      expect(await by(await openDesk({ domain: trusting({ jwksUrl: `${url}/jwks` }) }), first)).toBe('allow');
    expect(hits).toHaveLength(3);
  });

  test.each(['', '/'])("discovery finds the keys of an issuer that ends in '%s'", async (end) => {
    const { url, routes } = await publisher({ '/keys': setOf(first) });
    routes[METADATA] = { issuer: url + end, jwks_uri: `${url}/keys` };
    const desk = await openDesk({ domain: { ...trusting({ discovery: true }), issuer: url + end } });
    expect(await by(desk, first, { iss: url + end })).toBe('allow');
  });

  test('discovery follows a jwks_uri that moves', async () => {
    const { url, routes } = await publisher({ '/old': setOf(first), '/new': setOf(second) });
    routes['/meta'] = { issuer: ISSUER, jwks_uri: `${url}/old` };
    const desk = await openDesk({ domain: trusting({ discovery: `${url}/meta` }) });
    routes['/meta'].jwks_uri = `${url}/new`;
    expect([await by(desk, second), await by(desk, first)]).toEqual(['allow', 'signature_invalid']);
  });

  test('a SPIFFE bundle is read again, and only its JWT keys count', async () => {
    const file = join(tempFolder(), 'bundle.json');
    const write = (...uses) =>
      writeFileSync(
        file,
        JSON.stringify({ keys: setOf(first, second).keys.map((jwk, at) => ({ ...jwk, use: uses[at] })) }),
      );
    write('jwt-svid', 'x509-svid');
    const desk = await openDesk({ domain: trusting({ spiffeBundle: file }) });
    expect([await by(desk, first), await by(desk, second)]).toEqual(['allow', 'signature_invalid']);
    write('x509-svid', 'jwt-svid');
    await refresh(desk);
    expect([await by(desk, first), await by(desk, second)]).toEqual(['signature_invalid', 'allow']);
  });

  test('a SPIFFE bundle may be as large as a fetched set, and no larger', async () => {
    const file = join(tempFolder(), 'bundle.json');
    const open = (size) => {
      writeFileSync(file, JSON.stringify({ keys: [{ ...first.publicKey, use: 'jwt-svid' }] }).padEnd(size));
      return openDesk({ domain: trusting({ spiffeBundle: file }) });
    };
    expect(await by(await open(2 ** 20), first)).toBe('allow');
    await expect(open(2 ** 20 + 1)).rejects.toThrow(/larger than 1048576 bytes/);
  });

  test('the background refresh drops a key, even for a chain that has been verified', async () => {
    const { desk, publish } = await withJwks({ refreshSeconds: 0.1 });
    const chain = desk.chain([{ signer: first }, { signer: first }]);
    expect(await desk.submitting(chain)).toBe('allow');
    publish(second);
    await eventually(() => desk.submitting(chain)).toBe('signature_invalid');
  });

  test('a key that is published for encryption signs nothing', async () => {
    const { desk, provider } = await withJwks();
    provider.routes['/jwks'].keys.push({ ...second.publicKey, use: 'enc' });
    expect([await by(desk, second), await by(desk, first)]).toEqual(['signature_invalid', 'allow']);
  });

  test('a published key signs no record', async () => {
    const { desk } = await withJwks();
    const result = await desk.verifier.append([record('bootstrap', { fromLevel: null, toLevel: 'in-loop' }, first)]);
    expect(result.reason).toMatchObject({ code: 'record_invalid', message: expect.stringContaining('no key "first"') });
  });

  test('a key that a token points to is never fetched', async () => {
    const [{ desk }, other] = [await withJwks(), await publisher({ '/jwks': setOf(second) })];
    const header = { jku: `${other.url}/jwks`, x5u: `${other.url}/jwks` };
    expect(await desk.submitting(desk.chain([{ signer: second, header }], 'oauth'))).toBe('signature_invalid');
    expect(other.hits).toEqual([]);
  });
});

describe('an unknown kid', () => {
  test('is fetched at once, and once for all who bring it', async () => {
    const { desk, provider, publish } = await withJwks();
    publish(first, second);
    expect(await Promise.all(Array.from({ length: 20 }, () => by(desk, second)))).toEqual(Array(20).fill('allow'));
    expect(provider.hits).toHaveLength(2);
  });

  test('costs three fetches and then one in five seconds, and meanwhile a new key is unavailable', async () => {
    const { desk, provider, publish } = await withJwks();
    const verdicts = [];
    for (let index = 0; index < 10; index++) verdicts.push(await by(desk, unheardOf(`k${index}`)));
    expect(verdicts).toEqual([...Array(3).fill('signature_invalid'), ...Array(7).fill(UNAVAILABLE)]);
    publish(first, second);
    desk.clock.now += 4;
    expect([await by(desk, second), await by(desk, first)]).toEqual([UNAVAILABLE, 'allow']);
    expect(provider.hits).toHaveLength(4);
    desk.clock.now += 1;
    expect([await by(desk, second), await by(desk, unheardOf('more'))]).toEqual(['allow', UNAVAILABLE]);
    expect(provider.hits).toHaveLength(5);
  });

  test('that comes again and again leaves fetches for a real one', async () => {
    const { desk, provider, publish } = await withJwks();
    for (let round = 0; round < 10; round++) expect(await by(desk, unheardOf('same'))).not.toBe('allow');
    expect(provider.hits).toHaveLength(2);
    publish(second);
    expect(await by(desk, second)).toBe('allow');
  });

  test('is not refused because someone named it before it was published', async () => {
    const { desk, publish } = await withJwks();
    expect(await by(desk, unheardOf('second'))).toBe('signature_invalid');
    publish(first, second);
    expect(await by(desk, second)).toBe(UNAVAILABLE);
    desk.clock.now += 5;
    expect(await by(desk, second)).toBe('allow');
  });

  test('is not refused on the word of a fetch that began before it came', async () => {
    const { desk, provider, publish } = await withJwks();
    const asked = new Promise((resolve) => (provider.routes['/jwks'] = resolve));
    const early = by(desk, unheardOf('second'));
    const response = await asked;
    publish(first, second);
    const genuine = by(desk, second);
    response.end(JSON.stringify(setOf(first)));
    expect([await early, await genuine]).toEqual(['signature_invalid', UNAVAILABLE]);
  });

  test('that the provider has dropped is refused every time', async () => {
    const { desk, publish } = await withJwks();
    publish(second);
    await refresh(desk);
    const burst = () => Promise.all(Array.from({ length: 5 }, () => by(desk, first)));
    expect([...(await burst()), ...(await burst())]).toEqual(Array(10).fill('signature_invalid'));
  });

  test('does not tell whether a hold exists', async () => {
    const { desk, provider } = await withJwks();
    await desk.verifier.reload({ ...desk.config, actions: { [PAY]: { unattended: [{ key: 'amount', max: 1 }] } } });
    const id = await desk.held(desk.chain([{ signer: first }]));
    provider.routes['/jwks'] = 500;
    for (const asked of [id, UNKNOWN_ID])
      expect((await desk.release(asked, desk.chain([{ signer: unheardOf(asked) }]))).decision).toBe('unavailable');
  });

  test('is unavailable while the provider is down', async () => {
    const { desk, provider } = await withJwks();
    provider.routes['/jwks'] = 500;
    expect([await by(desk, second), await by(desk, first)]).toEqual([UNAVAILABLE, 'allow']);
  });

  test('a bad signature under a known kid costs no fetch', async () => {
    const { desk, provider } = await withJwks();
    expect(await by(desk, unheardOf('first'))).toBe('signature_invalid');
    expect(provider.hits).toHaveLength(1);
  });
});

describe('start-up', () => {
  const start = ({ url }, member = 'jwksUrl') => openDesk({ domain: trusting({ [member]: `${url}/k` }) });
  const padded = (bytes) => JSON.stringify(setOf(first)).padEnd(bytes);

  test.each([
    ['an error', 500, /answered 500/],
    ['a page', '<html>', /is unusable/],
    ['bytes that are not UTF-8', Buffer.from([0xff]), /is unusable/],
    ['a lone key', first.publicKey, /not a JWK set/],
    ['an empty set', { keys: [] }, /no signing key/],
    ['encryption keys alone', { keys: [{ ...second.publicKey, use: 'enc' }] }, /no signing key/],
    ['a private key', { keys: [first.publicKey, second.privateKey] }, /private key/],
    ['101 keys', setOf(...Array(101).fill(first)), /more than 100 keys/],
    ["the evaluator's key", setOf(first, keys.evaluator), /both an issuer key and an evaluator key/],
    ['one byte too many', padded(2 ** 20 + 1), /larger than 1048576/],
    [
      'too much once unzipped',
      (to) => to.setHeader('content-encoding', 'gzip').end(gzipSync(padded(2 ** 21))),
      /larger/,
    ],
    ['a body that never ends', (to) => to.write('{"keys":'), /more than 5 s/],
    ['a loop of redirects', redirect('/k'), /redirects too often/],
  ])('stops at %s', async (_name, route, message) => {
    await expect(start(await publisher({ '/k': route }))).rejects.toThrow(message);
  });

  test('follows three redirects within an origin, to a set of the largest size', async () => {
    const routes = { '/k': redirect('/1'), '/1': redirect('/2'), '/2': redirect('/3'), '/3': padded(2 ** 20) };
    expect(await by(await start(await publisher(routes)), first)).toBe('allow');
  });

  test('follows no redirect to another origin', async () => {
    const other = await publisher({ '/k': setOf(first) });
    await expect(start(await publisher({ '/k': redirect(`${other.url}/k`) }))).rejects.toThrow(/another origin/);
    expect(other.hits).toEqual([]);
  });

  test.each([
    ['another issuer', (url) => ({ issuer: `${ISSUER}/`, jwks_uri: `${url}/keys` }), /"issuer" is not/],
    ['no jwks_uri', () => ({ issuer: ISSUER }), /"jwks_uri" is not/],
    [
      'a jwks_uri with a password',
      (url) => ({ issuer: ISSUER, jwks_uri: url.replace('//', '//a:b@') }),
      /"jwks_uri" is not/,
    ],
  ])('stops at metadata with %s', async (_name, metadata, message) => {
    const provider = await publisher({ '/keys': setOf(first) });
    provider.routes['/k'] = metadata(provider.url);
    await expect(start(provider, 'discovery')).rejects.toThrow(message);
    expect(provider.hits).toEqual(['/k']);
  });

  test('`serve` exits 2, and names the source', async () => {
    const jwksUrl = `${(await publisher()).url}/k`;
    const { run } = deploy(serviceConfig(await newStore(), { domain: trusting({ jwksUrl }) }));
    expect(await run(['serve', '--port', '0'])).toMatchObject({ exit: 2, stderr: expect.stringContaining(jwksUrl) });
  });
});

describe('a source that fails later', () => {
  test.each([
    ['an error', 503, /answered 503/],
    [
      "the evaluator's key",
      setOf(first, { publicKey: keys.evaluator.bare }),
      /both an issuer key and an evaluator key/,
    ],
  ])('with %s serves until exactly its maximum age, and recovers', async (_name, route, cause) => {
    const { desk, provider, publish } = await withJwks({ maxAgeSeconds: 600 }, issuerKey(keys.issuer));
    provider.routes['/jwks'] = route;
    desk.clock.now = NOW + 599;
    await refresh(desk);
    expect(desk.logged.filter(({ level }) => level === 'warn')).toMatchObject([
      { cause: expect.stringMatching(cause) },
    ]);
    expect([await by(desk, first), await by(desk, keys.evaluator)]).toEqual(['allow', 'signature_invalid']);
    expect(desk.verifier.troubles()).toEqual([]);

    desk.clock.now = NOW + 600;
    expect([await by(desk, first), await by(desk, keys.issuer)]).toEqual([UNAVAILABLE, 'allow']);
    expect(desk.verifier.troubles()).toEqual([expect.stringMatching(cause)]);

    publish(first);
    await eventually(() => desk.verifier.troubles()).toEqual([]);
    expect(await by(desk, first)).toBe('allow');
  });

  test('turns readiness and the metrics red, and then green', async () => {
    const { url, routes } = await publisher({ '/k?secret=1': setOf(first) });
    const domain = trusting({ jwksUrl: `${url}/k?secret=1`, maxAgeSeconds: 2 });
    const server = await serve(deploy(serviceConfig(await newStore(), { domain })));
    const signs = async () => {
      const chain = tokens('oauth', [{ signer: first }], realNow());
      const { text } = await server.get('/metrics');
      expect(text).not.toContain('secret');
      return [
        (await server.post('/v1/calls', presenting('oauth', chain, realNow()))).status,
        (await server.get('/healthz')).status,
        text.match(/(?<=^warranto_(?:source_\S+|ready) )\d/gm).join(''),
      ];
    };
    await eventually(signs).toEqual([200, 200, '111']);
    routes['/k?secret=1'] = 500;
    await eventually(signs).toEqual([503, 503, '000']);
    routes['/k?secret=1'] = setOf(first);
    await eventually(signs).toEqual([200, 200, '111']);
  });
});

test('decisions replay and export under the keys of their time, and nothing is fetched for that', async () => {
  const { desk, provider, publish } = await withJwks({ maxAgeSeconds: 600 });
  const submit = (signer) => desk.submit(desk.chain([{ signer }]));
  const answers = [await submit(first), await submit(second)];
  publish(second);
  await refresh(desk);
  provider.routes['/jwks'] = 500;
  desk.clock.now += 600;
  answers.push(await submit(second));
  expect(answers.map(({ decision }) => decision)).toEqual(['allow', 'refuse', 'unavailable']);
  await desk.verifier.close();
  const [site, hits] = [deploy(desk.config), provider.hits.length];
  await expectReplays(site, answers);
  expect((await site.run(['audit', 'verify'])).exit).toBe(0);
  expect(provider.hits).toHaveLength(hits);
});

test('a call that was unavailable for want of a fetch replays as such', async () => {
  const { desk, provider } = await withJwks();
  provider.routes['/jwks'] = 500;
  const { reference } = await desk.submit(desk.chain([{ signer: second }]));
  expect((await deploy(desk.config).run(['replay', reference])).stdout).toContain('Reproduced: unavailable');
});

test('`evaluate` fetches only with --fetch', async () => {
  const { url, hits, routes } = await publisher({ '/k': setOf(first) });
  const presented = presenting('oauth', tokens('oauth', [{ signer: first }]), NOW);
  const given = { config: config({ domain: trusting({ jwksUrl: `${url}/k` }) }), instant: new Date(NOW * 1000) };
  const evaluate = (...more) => deploy({}).run(['evaluate', '-', ...more], JSON.stringify({ ...given, ...presented }));
  expect([(await evaluate()).exit, hits.length]).toEqual([4, 0]);
  expect([(await evaluate('--fetch')).exit, hits.length]).toEqual([0, 1]);
  routes['/k'] = 500;
  expect(await evaluate('--fetch')).toMatchObject({ exit: 2, stderr: expect.stringContaining('answered 500') });
});

describe('a source that is down', () => {
  test('does not keep a reload from withdrawing another key, and its own keys still serve', async () => {
    const { provider, desk } = await withJwks({}, issuerKey(second));
    expect(await by(desk, second)).toBe('allow');
    delete provider.routes['/jwks'];
    const domain = trusting({ jwksUrl: `${provider.url}/jwks` }, issuerKey(second, { state: 'withdrawn' }));
    await desk.verifier.reload(serviceConfig(desk.store, { domain }));
    expect(await by(desk, second)).not.toBe('allow');
    expect(await by(desk, first)).toBe('allow');
  });

  test('still fails a reload that adds it', async () => {
    const { provider, desk } = await withJwks();
    const domain = trusting({ jwksUrl: `${provider.url}/other` });
    await expect(desk.verifier.reload(serviceConfig(desk.store, { domain }))).rejects.toThrow(/is unusable/);
  });
});

test('a key set that has become empty refuses its tokens, and the verifier is not ready', async () => {
  const { desk, publish } = await withJwks();
  publish();
  await refresh(desk);
  expect(await by(desk, first)).not.toBe('allow');
  expect(desk.verifier.troubles()).toEqual([expect.stringMatching(/no signing key/)]);
});
