import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { createServer as createViteServer } from 'vite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { createRelayServer } from 'posewire/server';
import { createLog, formatLogEntry } from '../../src/server/log.js';
import { makeCertificate } from '../support/certificate.js';
import { join, openSocket, scrape, SECRET, seeEachOther, startRelay } from '../support/relay.js';
import { until } from '../support/waiting.js';

async function gameServer() {
  const server = createServer(async (request, response) =>
    response.end(`the game's ${request.url}${await text(request)}`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, origin: `127.0.0.1:${(server.address() as any).port}` };
}

const textOf = async (url: string) => (await fetch(url)).text();

/** As `curl --http2` and Java's client ask: a server that has no HTTP/2 should answer as it otherwise would. */
async function textOfferingHttp2(url: string, body?: string) {
  const headers = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
  const request = httpRequest(url, { headers, method: body ? 'POST' : 'GET', agent: false }).end(body);
  return text((await once(request, 'response'))[0]);
}

describe('a relay on its own', () => {
  test('answers a health check that offers HTTP/2', async () => {
    const { http } = await startRelay({ limits: { halfOpen: 1 } });
    expect(await textOfferingHttp2(`${http}/healthz`)).toContain('ok');
  });

  test('turns players away once the game has closed its host', async () => {
    const { relay, url, http } = await startRelay();
    relay.host.close();
    expect(await (await openSocket(url)).closed).toEqual([1013, 'this relay is closing']);
    expect((await fetch(`${http}/healthz`)).status).toBe(503);
  });

  test('listens on loopback, at any path unless given one', async () => {
    const [open, narrow] = [await startRelay(), await startRelay({ path: '/game/' })];
    expect([open.url, narrow.url]).toEqual([`ws://127.0.0.1:${open.port}`, `ws://127.0.0.1:${narrow.port}/game`]);
    await Promise.all([join(`${open.url}/any?where`).room.ready, join(narrow.url).room.ready]);
    await expect(openSocket(`${narrow.url}s`)).rejects.toThrow('404');
    for (const url of [open.http, narrow.http, `http://127.0.0.1:${narrow.port}`]) {
      expect(await textOf(`${url}/healthz`)).toBe('{"status":"ok"}\n');
    }
  });

  test('serves TLS', async () => {
    const { key, cert } = makeCertificate();
    const { url } = await startRelay({ tls: { key, cert } });
    class Trusting extends WebSocket {
      constructor(address: string) {
        super(address, { ca: cert });
      }
    }
    expect(url).toMatch(/^wss:/);
    await seeEachOther(join(url, { WebSocket: Trusting }), join(url, { WebSocket: Trusting }));
    await expect(join(url, { reconnect: false }).room.ready).rejects.toThrow(/self.signed/);
  });

  test('counts what it does, in the Prometheus format', async () => {
    const { url, http } = await startRelay();
    await seeEachOther(join(url), join(url));
    const metrics = await scrape(http);
    expect(metrics).toMatchObject({
      posewire_players: 2,
      posewire_sockets: 2,
      posewire_rooms: 1,
      posewire_joins_total: 2,
    });
    expect(metrics['posewire_poses_total{direction="sent"}']).toBeGreaterThan(1);
    expect(metrics['posewire_tick_duration_seconds_bucket{le="+Inf"}']).toBe(
      metrics.posewire_tick_duration_seconds_count,
    );
    expect(metrics.posewire_tick_duration_seconds_count).toBeGreaterThan(0);
    const response = await fetch(`${http}/metrics`);
    expect(response.headers.get('content-type')).toContain('version=0.0.4');
    for (const line of (await response.text()).trimEnd().split('\n')) {
      expect(line).toMatch(/^# (HELP \w+ .+|TYPE \w+ (counter|gauge|histogram))$|^\w+(\{\w+="[\w.+-]+"\})? [\d.e-]+$/);
    }
    expect((await fetch(`${(await startRelay({ metrics: false })).http}/metrics`)).status).toBe(404);
  });

  test('frees its port at close, past a socket that never answers', async () => {
    const { relay, url, port } = await startRelay();
    (await openSocket(url)).socket.pause();
    await Promise.all([relay.close(), relay.close()]);
    await startRelay({ port });
  });

  test.each([
    [{ port: 70_000 }, /port/],
    [{ address: '' }, /address/],
    [{ host: '127.0.0.1' }, /address/],
    [{ path: 'relay' }, /path/],
    [{ origins: ['game.example'] }, /origins.*"game.example"/],
    [{ tokens: { secret: SECRET.slice(0, 31) } }, /tokens.secret.*32 bytes/],
    [{ tokens: {} }, /tokens.secret/],
    [{ adminSecret: '' }, /adminSecret/],
    [{ server: createServer() }, /server or port/],
    [{ webrtc: { publicAddress: 'relay.example' } }, /webrtc.publicAddress/],
    [{ nats: 'http://OWN' }, /nats.url/],
    [{ nats: 'nats://relay:100%@OWN' }, /nats.url.*%25/],
    [{ adminSecret: `${SECRET}\n` }, /adminSecret/],
    [{ adminSecret: `${SECRET}é` }, /adminSecret/],
    [{ tls: { key: undefined, cert: undefined } }, /tls needs/],
    [{ metrics: 'false' }, /metrics/],
    [{ origin: ['https://game.example'] }, /createRelayServer has no option "origin".* origins,/],
    [{ tokenSecret: undefined }, /no option "tokenSecret"/],
    [{ tokens: SECRET }, /^tokens needs an object of options$/],
    [{ tokens: { secret: SECRET, audiance: 'relay' } }, /tokens has no option "audiance"/],
    [{ webrtc: { host: '127.0.0.1' } }, /webrtc has no option "host"/],
    [{ nats: { url: 'nats://OWN', prefx: 'a' } }, /nats has no option "prefx"/],
    [{ nats: ['nats://OWN'] }, /nats needs an object/],
    [{ nats: { url: 'nats://OWN', prefix: 'a.>' } }, /nats.prefix/],
  ])('names what is wrong with its options (%#)', async (options, message) => {
    // Should a check ever let its option through, what is dialled is this test's own server.
    const { origin } = await gameServer();
    const given = 'nats' in options ? JSON.parse(JSON.stringify(options).replace('OWN', origin)) : options;
    await expect(createRelayServer({ port: 0, ...given })).rejects.toThrow(message);
  });
});

test('refuses a NATS host that is only a number', async () => {
  // That number is 127.0.0.1, so were it let through, this test's own server would be dialled.
  const nats = `2130706433:${(await gameServer()).origin.split(':')[1]}`;
  await expect(createRelayServer({ port: 0, nats })).rejects.toThrow(/nats.url must be like/);
});

test('outlives a log function that rejects, and says so', async () => {
  const complain = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => complain.mockRestore());
  const { url } = await startRelay({ log: () => Promise.reject(new Error('disk full')) });
  await join(url).room.ready;
  expect(complain).toHaveBeenCalledWith(expect.stringContaining('log function threw'), new Error('disk full'));
});

describe("a relay on a game's server", () => {
  test('leaves the game its pages and its own WebSocketServer, and the server as it found it', async () => {
    const { server, origin } = await gameServer();
    new WebSocketServer({ server, path: '/chat' }).on('connection', (socket) => socket.close(4000, 'the game'));
    const { emit } = server;
    const { relay, url, http } = await startRelay({ server });
    expect(url).toBe(`ws://${origin}/posewire`);
    await seeEachOther(join(url), join(url));
    expect(await (await openSocket(`ws://${origin}/chat`)).closed).toEqual([4000, 'the game']);
    expect(await textOf(`${http}/healthz`)).toContain('ok');
    for (const path of ['/healthz', '/posewire/logo.png'])
      expect(await textOf(`http://${origin}${path}`)).toBe(`the game's ${path}`);
    await relay.close();
    expect(await textOf(`${http}/healthz`)).toBe("the game's /posewire/healthz");
    expect([server.emit, server.listenerCount('upgrade')]).toEqual([emit, 1]);
  });

  test('answers an upgrade that nobody else would', async () => {
    const { server, origin } = await gameServer();
    for (const path of ['/one', '/two']) {
      await startRelay({ server, path });
      await expect(openSocket(`ws://${origin}/other`)).rejects.toThrow('404');
    }
  });

  test('leaves the game its requests that offer HTTP/2', async () => {
    const { server, origin } = await gameServer();
    const { http } = await startRelay({ server });
    const body = 'é'.repeat(100_000);
    expect(await textOfferingHttp2(`http://${origin}/page`)).toBe("the game's /page");
    expect(await textOfferingHttp2(http, body)).toBe(`the game's /posewire${body}`);
    expect(await textOfferingHttp2(`${http}/healthz`)).toContain('ok');
  });

  test("works beside Vite's hot reloading", async () => {
    const config = { server: { host: '127.0.0.1', port: 0, watch: null }, optimizeDeps: { noDiscovery: true } };
    const vite = await (await createViteServer({ configFile: false, logLevel: 'error', ...config })).listen();
    onTestFinished(() => vite.close());
    const { url, port } = await startRelay({ server: vite.httpServer! });
    const reloading = new WebSocket(`ws://127.0.0.1:${port}/`, 'vite-hmr');
    expect(String((await once(reloading, 'message'))[0])).toContain('connected');
    await seeEachOther(join(url), join(url));
    reloading.close();
  });
});

describe('the log', () => {
  test("keeps a player's text as text, on one line", async () => {
    const { url, log } = await startRelay();
    const name = '"}\n{"event":"x\u001b[2J\u009b\u2028\u202e';
    join(url, { name, room: name });
    const line = formatLogEntry(await until(() => log.find(({ event }) => event === 'join')));
    expect(line).toMatch(/^[ -~]+$/);
    expect(JSON.parse(line)).toMatchObject({ level: 'info', event: 'join', room: name, address: '127.0.0.1' });
  });

  test('thins a flood, says how much it left out, and still shows an error', async () => {
    const entries: any[] = [];
    const log = createLog((entry) => entries.push(entry));
    let written = 0;
    for (; entries.length === written; written++) log('warn', 'refused');
    expect(written).toBeGreaterThan(2000);
    log('error', 'error');
    expect(entries.at(-1).level).toBe('error');
    await until(() => (log('warn', 'refused'), entries.at(-1).skipped >= 1));
  });

  test("takes an error in the game's code, and the relay goes on", async () => {
    const { relay, url, log } = await startRelay();
    relay.host.on('join', () => JSON.parse('oops'));
    await seeEachOther(join(url), join(url));
    expect(log.filter(({ level }) => level === 'error')).toMatchObject([
      { error: expect.stringContaining('oops') },
      {},
    ]);
  });
});
