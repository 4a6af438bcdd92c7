import { generateKeyPairSync } from 'node:crypto';
import { SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createHost } from 'posewire/relay';
import { createJoinToken } from 'posewire/server';
import { clientAddress } from '../../src/server/addresses.js';
import { createTokenCheck } from '../../src/server/join-tokens.js';
import { Moderation } from '../../src/server/moderation.js';
import { createOriginCheck } from '../../src/server/origins.js';
import { dismissal, join, SECRET, startRelay, withHeaders } from '../support/relay.js';

const tokens = { secret: SECRET };
const tokenFor = (user: string, more = {}) => createJoinToken({ secret: SECRET, user, ...more });
const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;
const sign = (claims: object, key: any = Buffer.from(SECRET), alg = 'HS256') =>
  new SignJWT({ sub: 'ada', exp: inSeconds(600), ...claims }).setProtectedHeader({ alg }).sign(key);
const from = (address: string) => ({ WebSocket: withHeaders({ 'x-forwarded-for': address }) });

describe('join tokens', () => {
  test('say who a player is, whatever the client asks for, and are never logged', async () => {
    const { relay, url, log } = await startRelay({ tokens });
    const token = await tokenFor('account-1', { name: 'Ada', room: 'attic' });
    const { room } = join(url, { token, name: 'Admin', room: 'attic' });
    await room.ready;
    expect(relay.host.rooms.get('attic')!.players.get(room.id)).toMatchObject({ user: 'account-1', name: 'Ada' });
    expect(await dismissal(join(url, { token }))).toEqual({
      code: 'refused',
      reason: 'the join token is for another room',
      retry: false,
    });
    await expect(join(url).room.ready).rejects.toThrow('this relay needs a join token');
    expect(JSON.stringify(log)).not.toContain(token.split('.')[2]);
  });

  test.each([
    ['has expired', () => sign({ exp: inSeconds(-60) })],
    ['has no "exp" claim', () => sign({ exp: undefined })],
    ['has no "sub" claim', () => sign({ sub: undefined })],
    ['has a wrong "sub" claim', () => sign({ sub: '' })],
    ['has a wrong "nbf" claim', () => sign({ nbf: inSeconds(300) })],
    ['is not valid', () => sign({}, Buffer.from(`not ${SECRET}`))],
    ['is not valid', () => new UnsecuredJWT({ sub: 'ada', exp: inSeconds(600) }).encode()],
    ['is not valid', () => 'hello'],
  ])('refuses one that %s', async (fault, make) => {
    expect(await createTokenCheck(tokens)(await make(), 'lobby')).toEqual({
      ok: false,
      reason: `the join token ${fault}`,
    });
  });

  test('can be checked with a public key, an issuer and an audience', async () => {
    const pair = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const publicKey = pair.publicKey.export({ type: 'spki', format: 'pem' }) as string;
    const check = createTokenCheck({ publicKey, issuer: 'game', audience: 'relay' });
    const claims = { iss: 'game', aud: 'relay' };
    const passes = async (token: Promise<string>) => (await check(await token, 'lobby')).ok;
    expect(await passes(sign(claims, pair.privateKey, 'ES256'))).toBe(true);
    expect(await passes(sign({ ...claims, aud: 'shop' }, pair.privateKey, 'ES256'))).toBe(false);
    expect(await passes(sign({ ...claims, iss: 'other' }, pair.privateKey, 'ES256'))).toBe(false);
    expect(await passes(sign(claims, Buffer.from(publicKey)))).toBe(false);
  });

  test('are refused a key that would let everybody in, or nobody', () => {
    const pemOf = (type: any, options = {}) =>
      generateKeyPairSync(type, options).publicKey.export({ type: 'spki', format: 'pem' }) as string;
    const unusable = [pemOf('rsa', { modulusLength: 1024 }), pemOf('ec', { namedCurve: 'secp256k1' }), pemOf('x25519')];
    for (const publicKey of unusable)
      expect(() => createTokenCheck({ publicKey })).toThrow('tokens.publicKey must be RSA');
    expect(() => createTokenCheck({ secret: pemOf('ed25519') })).toThrow('tokens.secret is a key in PEM');
  });

  test.each(['pkcs8', 'sec1'] as const)('are refused a private key in %s, which could sign them', (type) => {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const publicKey = privateKey.export({ type, format: 'pem' }) as string;
    expect(() => createTokenCheck({ publicKey })).toThrow('tokens.publicKey is a private key');
  });

  test.each([
    ['rsa', { modulusLength: 2048 }, 'RS256'],
    ['ec', { namedCurve: 'P-384' }, 'ES384'],
    ['ec', { namedCurve: 'P-521' }, 'ES512'],
    ['ed25519', {}, 'EdDSA'],
  ])('take a public key of %s %j', async (type: any, options, alg) => {
    const pair = generateKeyPairSync(type, options);
    const check = createTokenCheck({ publicKey: pair.publicKey.export({ type: 'spki', format: 'pem' }) as string });
    expect((await check(await sign({}, pair.privateKey, alg), 'lobby')).ok).toBe(true);
  });

  test('keep their own copy of the secret, which a careful caller wipes', async () => {
    const secret = Buffer.from(SECRET);
    const check = createTokenCheck({ secret });
    secret.fill(0);
    expect((await check(await sign({}, secret), 'lobby')).ok).toBe(false);
    expect((await check(await sign({}), 'lobby')).ok).toBe(true);
  });

  test('are not signed with an option that would be lost', async () => {
    await expect(tokenFor('ada', { rooms: ['attic'] })).rejects.toThrow('createJoinToken has no option "rooms"');
    await expect(tokenFor('ada', { room: 7 })).rejects.toThrow('room must be a string');
  });

  test("come before the embedder's own check, which sees their claims and the request's headers", async () => {
    const { url } = await startRelay({
      tokens,
      admit: async (_, { claims, headers }) => (claims!.paid ? { name: headers.cookie } : { refuse: 'members only' }),
    });
    const member = join(url, { token: await sign({ paid: true }), WebSocket: withHeaders({ cookie: 'gold' }) });
    await member.room.ready;
    expect(member.names()).toEqual(['gold']);
    expect((await dismissal(join(url, { token: await sign({}) }))).reason).toBe('members only');
  });

  test.each([() => false, () => undefined, () => JSON.parse('oops')])(
    'nobody gets past a check of %s',
    async (admit) => {
      const { relay, url } = await startRelay({ admit });
      await expect(join(url, { reconnect: false }).room.ready).rejects.toThrow();
      expect(relay.host.stats.joins).toBe(0);
    },
  );
});

describe('origins', () => {
  test('tell a page from elsewhere why it cannot join', async () => {
    const { url } = await startRelay({ origins: ['https://game.example'] });
    await join(url, { WebSocket: withHeaders({ origin: 'https://game.example' }) }).room.ready;
    const stranger = join(url, { WebSocket: withHeaders({ origin: `https://${'é'.repeat(200)}.example` }) });
    expect(await dismissal(stranger)).toMatchObject({
      code: 'refused',
      reason: expect.stringContaining('does not allow the origin'),
    });
  });

  test('match whole, as a browser spells them', () => {
    const allows = createOriginCheck(['HTTPS://Game.example:443/', 'https://*.itch.example', 'http://localhost:5173']);
    const good = ['https://game.example', 'https://a.b.itch.example', 'http://localhost:5173', undefined];
    const bad = [
      'http://game.example',
      'https://game.example.org',
      'https://xitch.example',
      'http://localhost:51730',
      'null',
      '',
    ];
    expect([good.filter(allows), bad.filter(allows)]).toEqual([good, []]);
  });
});

describe('addresses', () => {
  test.each([
    [0, '192.0.2.1', '127.0.0.1'],
    [1, '192.0.2.9, 192.0.2.1', '192.0.2.1'],
    [2, '192.0.2.9, 192.0.2.1:4000, 192.0.2.2', '192.0.2.1'],
    [1, '[2001:DB8:0::1]:80', '2001:db8::1'],
    [1, '0000:0000:0000:0000:0000:ffff:192.168.100.200%eth0', '192.168.100.200'],
    [1, 'nonsense', '127.0.0.1'],
    [1, undefined, '127.0.0.1'],
  ])('behind %i proxies, %s is %s', (proxies, header, address) => {
    const request: any = { headers: { 'x-forwarded-for': header }, socket: { remoteAddress: '::ffff:127.0.0.1' } };
    expect(clientAddress(request, proxies)).toBe(address);
  });
});

describe('bans', () => {
  test('send an account away and keep it out, until lifted', async () => {
    const { relay, url } = await startRelay({ tokens });
    const token = await tokenFor('ada');
    const [ada, bob] = [join(url, { token }), join(url, { token: await tokenFor('bob') })];
    await Promise.all([ada.room.ready, bob.room.ready]);
    relay.ban({ user: 'ada', reason: 'rude' });
    expect(await dismissal(ada)).toEqual({ code: 'banned', reason: 'rude', retry: false });
    expect(await dismissal(join(url, { token }))).toMatchObject({ reason: 'rude', retry: false });
    relay.unban({ user: 'ada' });
    await join(url, { token }).room.ready;
    expect(bob.disconnections).toEqual([]);
  });

  test('follow a player with no account to their address, unless that is loopback', async () => {
    const { relay, url } = await startRelay({ proxies: 1 });
    const players = [join(url, from('192.0.2.1')), join(url)];
    await Promise.all(players.map(({ room }) => room.ready));
    for (const player of [...relay.host.rooms.get('lobby')!.players.values()]) player.ban('rude');
    for (const player of players) expect((await dismissal(player)).code).toBe('banned');
    expect((await dismissal(join(url, from('192.0.2.1')))).reason).toBe('rude');
    await Promise.all([join(url, from('192.0.2.2')).room.ready, join(url).room.ready]);
  });

  test('run out, and make way for newer ones at the limit', () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const moderation = new Moderation(createHost({ limits: { bans: 2 } }), undefined, () => undefined);
    moderation.ban({ user: 'ada' });
    moderation.ban({ address: '::FFFF:192.0.2.1', durationMs: 1000, reason: 'a while' });
    moderation.ban({ user: 'bob' });
    const reasonsAfter = (ms: number) => {
      vi.advanceTimersByTime(ms);
      return [{ user: 'ada' }, { address: '192.0.2.1' }, { user: 'bob' }].map((target) => moderation.banOn(target));
    };
    expect(reasonsAfter(999)).toEqual([undefined, 'a while', 'you are banned']);
    expect(reasonsAfter(1)).toEqual([undefined, undefined, 'you are banned']);
  });

  test('name what is wrong with them', async () => {
    const { relay } = await startRelay();
    expect(() => relay.ban({})).toThrow('give a user or an address');
    expect(() => relay.ban({ user: 'ada', duration: 1000 } as any)).toThrow('ban has no option "duration"');
    expect(() => relay.unban({ user: 'ada', adress: '::1' } as any)).toThrow('unban has no option "adress"');
  });

  test('hold for whatever account the game gave, and take null for none', async () => {
    const long = 'x'.repeat(5000);
    const { relay, url, log } = await startRelay({ admit: ({ name }) => ({ user: name ? long : null }) as any });
    const [ada, guest] = [join(url, { name: 'Ada' }), join(url)];
    await Promise.all([ada.room.ready, guest.room.ready]);
    for (const player of [...relay.host.rooms.get('lobby')!.players.values()]) player.ban('rude');
    expect((await dismissal(join(url, { name: 'Ada' }))).reason).toBe('rude');
    await join(url).room.ready;
    expect(log.filter(({ event }) => event === 'ban')).toHaveLength(1);
  });
});

describe('the admin routes', () => {
  const call = async (http: string, action: string, body?: unknown, secret = SECRET) => {
    const init =
      body === undefined ? {} : { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) };
    const response = await fetch(`${http}/admin/${action}`, {
      ...init,
      headers: { authorization: `Bearer ${secret}` },
    });
    return [response.status, response.headers.get('content-type')!.includes('json') && (await response.json())];
  };

  test('list, kick, ban and unban', async () => {
    const { url, http } = await startRelay({ adminSecret: SECRET, tokens });
    const token = await tokenFor('bob');
    const [ada, bob] = [join(url, { token: await tokenFor('ada'), name: 'Ada' }), join(url, { token })];
    await Promise.all([ada.room.ready, bob.room.ready]);
    const listed = { player: ada.room.id, name: 'Ada', room: 'lobby', user: 'ada', address: '127.0.0.1' };
    expect((await call(http, 'players'))[1]).toContainEqual(listed);
    await call(http, 'kick', { player: ada.room.id, reason: 'idle' });
    await call(http, 'ban', { player: bob.room.id, reason: 'rude' });
    expect([await dismissal(ada), await dismissal(bob)]).toMatchObject([
      { code: 'kicked', reason: 'idle' },
      { code: 'banned' },
    ]);
    await dismissal(join(url, { token }));
    expect(await call(http, 'unban', { user: 'bob' })).toEqual([200, { done: true }]);
    await join(url, { token }).room.ready;
  });

  test('are off without a secret, and refuse in words', async () => {
    expect((await call((await startRelay()).http, 'players'))[0]).toBe(404);
    const { http } = await startRelay({ adminSecret: SECRET });
    expect((await call(http, 'players', undefined, 'wrong'))[0]).toBe(401);
    expect((await call(http, 'kick'))[0]).toBe(405);
    expect((await call(http, 'kick', { player: 'nobody' }))[0]).toBe(404);
    expect((await call(http, 'ban', '{'))[0]).toBe(400);
    expect(await call(http, 'kick', {})).toEqual([400, { error: 'player must be a string, got undefined' }]);
    for (const [action, body] of [
      ['ban', { user: 'ada', duration: 1000 }],
      ['ban', { player: 'nobody', address: '192.0.2.1' }],
      ['kick', { player: 'nobody', durationMs: 1000 }],
    ] as const) {
      expect(await call(http, action, body)).toEqual([400, { error: expect.stringContaining('has no option') }]);
    }
    expect(await call(http, 'ban', { address: 'home' })).toEqual([
      400,
      { error: 'address must be an IP address, got "home"' },
    ]);
    expect((await call(http, 'ban', '{"user":"x"}'.padEnd(8192)))[0]).toBe(200);
    expect(await call(http, 'ban', '{"user":"x"}'.padEnd(8193))).toEqual([
      400,
      { error: 'the body may be at most 8192 bytes' },
    ]);
  });
});
