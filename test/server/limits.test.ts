import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRelayServer } from 'posewire/server';
import { withoutCandidates } from '../../src/server/data-channels.js';
import { join, openSocket, scrape, seeEachOther, startRelay, withHeaders } from '../support/relay.js';
import { until } from '../support/waiting.js';

describe('sockets', () => {
  test('may send a message of the packet limit, and not a byte more', async () => {
    const { url, http } = await startRelay();
    const { socket, closed } = await openSocket(url);
    socket.send(new Uint8Array(16_384));
    socket.ping();
    await once(socket, 'pong');
    socket.send(new Uint8Array(16_385));
    expect(await closed).toEqual([1009, 'a message may be at most 16384 bytes']);
    expect((await scrape(http))['posewire_refused_sockets_total{code="too-large"}']).toBe(1);
  });

  test('that speak another protocol are told so', async () => {
    const { socket, closed } = await openSocket((await startRelay()).url);
    socket.send('{"type":"subscribe"}');
    expect(await closed).toEqual([1008, 'this is a posewire relay: join it with connectRoom']);
  });

  test('may ping fifty times at once, and not without end', async () => {
    const { socket, closed } = await openSocket((await startRelay()).url);
    let pongs = 0;
    socket.on('pong', () => pongs++);
    for (let i = 0; i < 50; i++) socket.ping();
    await until(() => pongs === 50);
    expect(socket.readyState).toBe(socket.OPEN);
    for (let i = 0; i < 50; i++) socket.ping();
    expect(await closed).toEqual([1008, 'more than 10 texts, pings and pongs a second']);
  });

  test('that send too fast are sent away with the reason, and nobody else is', async () => {
    const { url } = await startRelay({ limits: { uploadBytesPerSecond: 4096 } });
    const [ada, bob] = [join(url), join(url)];
    const { socket, closed } = await openSocket(url);
    for (let i = 0; i < 20; i++) socket.send(new Uint8Array(16_000));
    expect((await closed)[1]).toBe('rate-limited');
    await seeEachOther(ada, bob);
    expect([...ada.disconnections, ...bob.disconnections]).toEqual([]);
  });

  test('beyond maxConnections are asked to try later, and get in when there is room', async () => {
    const { url } = await startRelay({ maxConnections: 2 });
    const [ada, bob] = [join(url), join(url)];
    await Promise.all([ada.room.ready, bob.room.ready]);
    const eve = join(url);
    expect(await until(() => eve.disconnections[0])).toMatchObject({
      reason: 'this relay is full, at 2 connections',
      retry: true,
    });
    bob.room.close();
    await eve.room.ready;
  });

  test('are counted by address, except for loopback', async () => {
    const { url } = await startRelay({ maxConnectionsPerAddress: 2, proxies: 1 });
    const from = (address: string) => join(url, { WebSocket: withHeaders({ 'x-forwarded-for': address }) });
    const first = from('192.0.2.1');
    await Promise.all(
      [first, from('192.0.2.1'), from('192.0.2.2'), join(url), join(url), join(url)].map(({ room }) => room.ready),
    );
    const third = from('192.0.2.1');
    expect((await until(() => third.disconnections[0])).reason).toBe('one address may have at most 2 connections');
    first.room.close();
    await third.room.ready;
  });

  test.skipIf(process.platform === 'win32')('are not counted as one address on a Unix socket', async () => {
    const folder = mkdtempSync(`${tmpdir()}/posewire-`);
    const server = createServer().listen(`${folder}/game`);
    const relay = await createRelayServer({ server, maxConnectionsPerAddress: 1 });
    onTestFinished(async () => {
      await relay.close();
      await once(server.close(), 'close');
      rmSync(folder, { recursive: true });
    });
    for (let i = 0; i < 2; i++) await openSocket(`ws+unix:${folder}/game:/posewire`);
    expect(relay.host.stats.halfOpen).toBe(2);
  });
});

describe('half-open connections', () => {
  test('that never send a request are refused beyond the limit, and timed out within it', async () => {
    const { port, url } = await startRelay({ limits: { halfOpen: 2, timeoutMs: 2000 } });
    const answers = await Promise.all([0, 1, 2].map(() => text(connect(port, '127.0.0.1'))));
    expect(answers.map((answer) => answer.split(' ')[1]).sort()).toEqual(['408', '408', '503']);
    expect(answers.join()).toContain('at most 2 connections may be half open');
    await join(url).room.ready;
  });

  test('that never join make way for a player, or time out', async () => {
    const { url } = await startRelay({ limits: { halfOpen: 2, timeoutMs: 3000 } });
    const idle = [await openSocket(url), await openSocket(url)];
    await join(url).room.ready;
    expect(await Promise.all(idle.map(async ({ closed }) => (await closed)[1]))).toEqual(['busy', 'timeout']);
  });
});

describe('an offer', () => {
  const OFFER = 'v=0\r\nm=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\na=mid:0\r\n';

  test("loses its candidates, so that the relay sends to no address of the client's choosing", () => {
    const candidates =
      'a=candidate:1 1 udp 1 127.0.0.1 9 typ host\n  a=candidate:2 1 udp 1 localhost 9 typ host\r\na=end-of-candidates\r\n';
    expect(withoutCandidates(OFFER + candidates)).toBe(OFFER);
  });

  test('is for one data channel only', () => {
    for (const offer of ['', `${OFFER}m=video 9 RTP/AVP 96`])
      expect(() => withoutCandidates(offer)).toThrow('one data channel');
  });
});
