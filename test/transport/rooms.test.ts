import { once } from 'node:events';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { createHost } from 'posewire/relay';
import { connectLocalRoom, connectRoom } from 'posewire/transport';
import { dismissal, join, seeEachOther, startRelay } from '../support/relay.js';
import { follow } from '../support/room-player.js';
import { until } from '../support/waiting.js';

afterEach(() => void vi.useRealTimers().restoreAllMocks());

/** A WebSocket class that never opens, and notes each attempt. */
function unreachable(attempts: [url: string, atMs: number][]) {
  return class extends EventTarget {
    binaryType = 'blob';
    readyState = 0;
    bufferedAmount = 0;
    constructor(url: string) {
      super();
      attempts.push([url, performance.now()]);
      queueMicrotask(() => this.dispatchEvent(Object.assign(new Event('close'), { code: 1006, reason: '' })));
    }
    send() {}
    close() {}
  };
}

const catchWarnings = () => vi.spyOn(console, 'warn').mockImplementation(() => undefined);

describe('a room on a relay', () => {
  test('carries poses and chat from Node with no options, and keeps rooms apart', async () => {
    const { url } = await startRelay();
    const [ada, bob, eve] = [join(url, { name: 'Ada' }), join(url, { name: 'Bob' }), join(url, { room: 'attic' })];
    expect(ada.room.transport).toBeUndefined();
    ada.room.chat('hello');
    await Promise.all([seeEachOther(ada, bob), eve.room.ready]);
    bob.room.chat('hi');
    await until(() => ada.chat.length === 2);
    expect([ada.room.transport, ada.names(), eve.room.players.size, eve.chat]).toEqual([
      'websocket',
      ['Ada', 'Bob'],
      1,
      [],
    ]);
    bob.room.close();
    await until(() => ada.left.length > 0 && ada.room.avatars.size === 0);
  });

  test('comes back as the same player, with its avatar, when its relay restarts', async () => {
    const first = await startRelay();
    const [ada, bob] = [join(first.url), join(first.url)];
    await seeEachOther(ada, bob);
    const { id } = ada.room;
    await first.relay.close();
    await until(() => ada.disconnections.length > 1);
    expect(ada.disconnections[0]).toMatchObject({ code: 'shutdown', retry: true });
    await startRelay({ port: first.port });
    await seeEachOther(ada, bob);
    expect([...bob.room.avatars.values()].map(({ peer }) => peer)).toEqual([id]);
  });

  test('stays on the WebSocket, and says why, when WebRTC is not to be had', async () => {
    const { url } = await startRelay();
    const onFallback = vi.fn();
    const [ada, bob] = [join(url, { transport: 'webrtc', onFallback }), join(url)];
    await seeEachOther(ada, bob);
    expect([ada.room.transport, onFallback.mock.calls]).toEqual([
      'websocket',
      [['there is no RTCPeerConnection here']],
    ]);
  });

  test('asks for a token before each attempt, and outlasts one that fails', async () => {
    const tokens: unknown[] = [];
    const { url } = await startRelay({ admit: ({ token }) => tokens.push(token) > 0 });
    const token = vi.fn().mockRejectedValueOnce(new Error('offline')).mockResolvedValue('fresh');
    const ada = join(url, { token });
    await ada.room.ready;
    expect([tokens, ada.disconnections]).toMatchObject([['fresh'], [{ reason: 'token threw: offline', retry: true }]]);
  });

  test('closes, and says why, when its token can never be sent', async () => {
    const { url } = await startRelay();
    const ada = join(url, { token: 'x'.repeat(10_000) });
    expect(await dismissal(ada)).toMatchObject({ code: 'refused', reason: expect.stringContaining('token') });
  });
});

describe('a room that cannot get in', () => {
  const enter = (urls: string[], options = {}) => {
    const room = connectRoom(urls, options);
    onTestFinished(() => room.close());
    return room;
  };

  test('warns of what each URL did, without its secrets', async () => {
    const warn = catchWarnings();
    const { url } = await startRelay({ path: '/game' });
    const other = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    onTestFinished(() => other.close());
    await once(other, 'listening');
    const otherUrl = `ws://127.0.0.1:${(other.address() as any).port}/`;
    enter([`${url.replace('//', '//ada:secret@')}s?key=secret`, otherUrl], { timeoutMs: 2000 });
    const [words] = await until(() => warn.mock.calls[0]);
    expect(words).toContain(`${url}s: the socket could not open: Unexpected server response: 404`);
    expect(words).toMatch(new RegExp(`${otherUrl}: .*2000 ms`));
    expect(words).not.toContain('secret');
  });

  test('leaves that to a game that listens, and says nothing when a later URL works', async () => {
    const warn = catchWarnings();
    const { url } = await startRelay({ path: '/game' });
    const heard = vi.fn();
    enter([`${url}s`]).on('disconnect', heard);
    await Promise.all([until(() => heard.mock.calls.length > 1), enter([`${url}s`, url]).ready]);
    expect(warn).not.toHaveBeenCalled();
  });
});

describe('reconnection', () => {
  test('tries each URL in turn, backs off to the limit, and stops at close', async () => {
    vi.useFakeTimers();
    const attempts: [string, number][] = [];
    const warn = catchWarnings();
    const urls = ['ws://127.0.0.1:1/', 'https://127.0.0.1:2/relay'];
    const room = connectRoom(urls, {
      WebSocket: unreachable(attempts),
      reconnect: { minDelayMs: 100, maxDelayMs: 800 },
    });
    await vi.advanceTimersByTimeAsync(10_000);
    expect(attempts.slice(0, 3).map(([url]) => url)).toEqual([urls[0], 'wss://127.0.0.1:2/relay', urls[0]]);
    [100, 100, 200, 200, 400, 400, 800, 800, 800, 800].forEach((fullMs, i) => {
      const waitedMs = attempts[i + 1]![1] - attempts[i]![1];
      expect(waitedMs).toBeGreaterThanOrEqual(fullMs / 2);
      expect(waitedMs).toBeLessThanOrEqual(fullMs);
    });
    room.close();
    expect([vi.getTimerCount(), warn.mock.calls.length]).toEqual([0, 1]);
    await expect(room.ready).rejects.toMatchObject({ code: 'closed' });
  });

  test.each([
    [false, 1],
    [{ attempts: 2 }, 3],
  ])('gives up as told by %j', async (reconnect, count) => {
    vi.useFakeTimers();
    const attempts: [string, number][] = [];
    const warn = catchWarnings();
    const room = connectRoom('ws://127.0.0.1:1', { WebSocket: unreachable(attempts), reconnect });
    await vi.advanceTimersByTimeAsync(60_000);
    expect([attempts.length, room.state, vi.getTimerCount()]).toEqual([count, 'closed', 0]);
    expect(warn).toHaveBeenCalledOnce();
    await expect(room.ready).rejects.toThrow('the room could not be joined: the socket could not open');
  });

  test.each([
    ['localhost:8787', {}, /url must be like/],
    ['/posewire', {}, /url must be like/],
    [[], {}, /at least one relay/],
    ['ws://127.0.0.1:1', { transport: 'udp' }, /transport/],
    ['ws://127.0.0.1:1', { token: 7 }, /token/],
    ['ws://127.0.0.1:1', { conditions: 'dial-up' }, /dial-up/],
    ['ws://127.0.0.1:1', { reconnect: { minDelayMs: 0 } }, /reconnect\.minDelayMs/],
    ['ws://127.0.0.1:1', { roomName: 'attic' }, /connectRoom has no option "roomName"/],
    ['ws://127.0.0.1:1', { reconnect: { retries: 1 } }, /reconnect has no option "retries"/],
    ['ws://127.0.0.1:1', { reconnect: 3 }, /reconnect needs an object/],
  ])('never starts with %j and %j', (url, options, message) => {
    vi.useFakeTimers();
    expect(() => connectRoom(url, { WebSocket: unreachable([]), ...(options as object) })).toThrow(message);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe('a local room', () => {
  test('ticks its host once however many have joined, and lets go when the last closes', async () => {
    vi.useFakeTimers();
    const host = createHost({ rate: 20 });
    const [ada, bob] = [follow(connectLocalRoom(host)), follow(connectLocalRoom(host))];
    const seenBy = ada.step();
    await vi.advanceTimersByTimeAsync(2000);
    expect([seenBy(bob), ada.room.transport, host.stats.players]).toEqual([true, 'memory', 2]);
    expect(Math.abs(host.stats.ticks - 40)).toBeLessThanOrEqual(1);
    ada.room.close();
    bob.room.close();
    await vi.advanceTimersByTimeAsync(100);
    expect([host.stats.players, vi.getTimerCount()]).toEqual([0, 0]);
  });

  test('stays alive with no frames, and takes a simulated network on and off', async () => {
    vi.useFakeTimers();
    const room = connectLocalRoom(createHost(), { conditions: { latencyMs: 100 } });
    const disconnected = vi.fn();
    room.on('disconnect', disconnected);
    await vi.advanceTimersByTimeAsync(60_000);
    expect(Math.abs(room.stats.roundTripMs! - 200)).toBeLessThan(10);
    room.simulate(undefined);
    await vi.advanceTimersByTimeAsync(120_000);
    expect(room.stats.roundTripMs).toBeLessThan(10);
    expect(disconnected).not.toHaveBeenCalled();
    room.close();
  });

  test('hears of a kick through a slow network, and does not come back', async () => {
    vi.useFakeTimers();
    const host = createHost();
    host.on('join', (player) => setTimeout(() => player.kick('out'), 500));
    const ada = follow(connectLocalRoom(host, { conditions: '3g' }));
    await vi.advanceTimersByTimeAsync(30_000);
    expect([ada.disconnections, host.stats.joins]).toEqual([[{ code: 'kicked', reason: 'out', retry: false }], 1]);
  });

  test('leaves no timer behind once it has heard of a kick through a slow network', async () => {
    vi.useFakeTimers();
    const host = createHost();
    const room = connectLocalRoom(host, { conditions: { latencyMs: 100 } });
    await vi.advanceTimersByTimeAsync(1000);
    host.rooms.get('lobby')!.players.get(room.id)!.kick();
    await vi.advanceTimersByTimeAsync(200);
    expect([room.state, vi.getTimerCount()]).toEqual(['closed', 0]);
  });

  test('refuses an option that it does not have', () => {
    expect(() => connectLocalRoom(createHost(), { transport: 'webrtc' } as any)).toThrow('no option "transport"');
  });
});
