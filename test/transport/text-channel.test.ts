import fc from 'fast-check';
import { createPoseSync } from 'posewire';
import { createTextChannel, type TextChannelOptions } from 'posewire/transport';
import { Scene } from 'three';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { createFigure, dance } from '../support/three-models.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** Players on a service that delivers every message, or else looks at each one's last value every `pollMs`. */
function createService(pollMs: (nowMs: number) => number = () => 0, options: Partial<TextChannelOptions> = {}) {
  const players: any[] = [];
  const deliver = (text: string, from: number) =>
    setTimeout(() => players.forEach(({ channel }) => channel.receive(text, from)), 40);

  function join({ publishes = true } = {}) {
    const from = players.length;
    const [scene, figure] = [new Scene(), createFigure()];
    const sent: { text: string; atMs: number }[] = [];
    const channel = createTextChannel({
      send: (text) => (sent.push({ text, atMs: performance.now() }), pollMs(performance.now()) || deliver(text, from)),
      receive: (bytes, sender) => sync.receive(bytes, sender),
      ...options,
    });
    const spawn = () => scene.add(createFigure()).children.at(-1);
    const sync = createPoseSync({ send: channel.send, canSend: channel.canSend, spawn });
    const poll = () => {
      if (pollMs(performance.now()) && sent.length > 0) deliver(sent.at(-1)!.text, from);
      setTimeout(poll, pollMs(performance.now()) || 100);
    };
    poll();
    const me = publishes ? sync.publish(figure) : undefined;
    const player = { scene, figure, channel, sync, me, sent, x: NaN, movedAtMs: performance.now(), frozenMs: 0 };
    players.push(player);
    return player;
  }

  /** Everyone walks along x. `frozenMs` is the longest that a player has seen the first other one missing or still. */
  function run(seconds: number) {
    for (let frame = 0; frame < seconds * 62.5; frame++) {
      vi.advanceTimersByTime(16);
      const nowMs = performance.now();
      for (const player of players) {
        dance(player.figure, nowMs / 1000);
        player.figure.position.x = nowMs / 1000;
        player.sync.update();
        const x = player.scene.children[0]?.position.x;
        if (x !== undefined && x !== player.x) Object.assign(player, { x, movedAtMs: nowMs });
        player.frozenMs = Math.max(player.frozenMs, nowMs - player.movedAtMs);
      }
    }
  }
  const forgetFreezes = () => players.forEach((player) => (player.frozenMs = 0));
  return { join, run, forgetFreezes };
}

const recentLength = ({ sent }) => sent.slice(-20).reduce((sum, { text }) => sum + text.length, 0) / 20;

describe('between games', () => {
  it.each([4, 10, 20])('carries smooth motion in %i messages a second, as plain ASCII', (messagesPerSecond) => {
    const { join, run, forgetFreezes } = createService(undefined, { messagesPerSecond });
    const [ann, ben] = [join(), join()];
    run(5);
    forgetFreezes();
    run(10);
    expect([ann.frozenMs, ben.frozenMs]).toEqual([0, 0]);
    expect(ann.figure.position.x - ben.x).toBeLessThan(0.2 + 1.5 / messagesPerSecond);
    const gapsMs = ann.sent.slice(1).map(({ atMs }, at) => atMs - ann.sent[at]!.atMs);
    expect(Math.min(...gapsMs)).toBeGreaterThanOrEqual(1000 / messagesPerSecond);
    expect(ann.sent.filter(({ text }) => JSON.stringify(text).length !== text.length + 2)).toEqual([]);

    ann.sync.dispose();
    ann.channel.close();
    vi.advanceTimersByTime(50);
    expect(ben.sync.avatars.size).toBe(0);
  });

  it.each([110, 170, 250, 400])('loses nothing where only the last value is kept, and read every %i ms', (pollMs) => {
    const { join, run, forgetFreezes } = createService(() => pollMs);
    const ann = join();
    run(7);
    const listener = join({ publishes: false });
    const events: unknown[] = [];
    listener.sync.on('event', (_, __, data) => events.push(data));
    run(6);
    // A hello, a description, a request for the rig and the rig each wait for a message and then for a reading.
    expect(listener.frozenMs).toBeLessThan(4 * (pollMs + 200));
    forgetFreezes();
    for (let count = 0; count < 60; count++) {
      ann.me!.emit('count', count);
      run(0.9);
    }
    expect(events).toEqual([...Array(60).keys()]);
    expect(listener.frozenMs).toBeLessThan(50);
    expect(listener.sync.room.stats.refused['missing-reference']).toBeUndefined();
  });

  it('repeats packets only while messages get lost, and soon mends the first loss', () => {
    const { join, run, forgetFreezes } = createService((nowMs) => (nowMs > 10_000 && nowMs < 40_000 ? 300 : 0));
    const [ann, ben] = [join(), join()];
    run(9);
    const plain = recentLength(ann);
    forgetFreezes();
    run(30);
    expect(recentLength(ann)).toBeGreaterThan(3 * plain);
    expect(ben.frozenMs).toBeLessThan(1500);
    run(50);
    expect(recentLength(ann)).toBeLessThan(1.2 * plain);
  });

  it('skips poses when the service cannot carry them all, and keeps to maxLength', () => {
    const { join, run } = createService(undefined, { maxLength: 2000, messagesPerSecond: 2 });
    const [ann, ben] = [join(), join()];
    const crowd = Array.from({ length: 8 }, () => createFigure());
    for (const figure of crowd) ann.sync.publish(figure);
    setInterval(() => crowd.forEach((figure) => dance(figure, performance.now() / 500)), 16);
    const errors: unknown[] = [];
    ann.sync.on('error', (error) => errors.push(error));
    run(20);
    expect(Math.max(...ann.sent.map(({ text }) => text.length))).toSatisfy((most) => most > 1500 && most <= 2000);
    expect([ben.sync.avatars.size, errors]).toEqual([9, []]);
    expect(ann.figure.position.x - ben.x).toBeLessThan(2.5);
  });
});

describe('by itself', () => {
  function createPair(options: Partial<TextChannelOptions> = {}) {
    const [texts, packets]: [string[], number[][]] = [[], []];
    const near = createTextChannel({ send: (text) => texts.push(text), receive() {}, ...options });
    const far = createTextChannel({ send() {}, receive: (bytes) => packets.push([...bytes]) });
    return { near, far, texts, packets };
  }

  it('gives each packet once and in order, however its messages are dropped, repeated and reordered', () => {
    const payloads = fc.array(fc.uint8Array({ maxLength: 300 }), { minLength: 1, maxLength: 15 });
    fc.assert(
      fc.property(payloads, fc.array(fc.nat()), (sent, picks) => {
        const { near, far, texts, packets } = createPair();
        for (const packet of sent) {
          near.send(packet);
          vi.advanceTimersByTime(60);
        }
        near.close();
        for (const pick of [...picks, texts.length - 1]) far.receive(texts[pick % texts.length]);
        expect(packets).toEqual(sent.map((packet) => [...packet]));
      }),
    );
  });

  it('reads the format as it was first written', () => {
    const { far, packets } = createPair();
    expect(far.receive(`posewire1:${btoa('\x01\x02\x03\x04\x05\x00\x09\x02\xf7\xb1\x01\x07')}`)).toBe(true);
    expect(packets).toEqual([[0xf7, 0xb1], [7]]);
  });

  it('leaves other messages to the game, and never throws on damage', () => {
    const { far } = createPair();
    const others = ['', 'hello', 'posewire1:', 'posewire1:*', 'posewire1:AQIDBAUACQL3', null, { text: 1 }];
    expect(others.filter((other) => far.receive(other))).toEqual([]);
    const damaged = fc.oneof(fc.base64String({ maxLength: 40 }), fc.string());
    fc.assert(
      fc.property(damaged, (text) => void far.receive(`posewire1:${text}`)),
      { numRuns: 5000 },
    );
  });

  it('lets no sender use up the numbers of another', () => {
    const { near, far, texts, packets } = createPair();
    near.send(Uint8Array.of(1));
    far.receive(texts[0], 'mallory');
    far.receive(texts[0], 'ann');
    expect(packets).toEqual([[1], [1]]);
  });

  it.each([
    ['throws', () => expect.fail('offline')],
    ['rejects', () => Promise.reject(new Error('offline'))],
  ])('passes on the error of a service that %s', async (_, send) => {
    const { near } = createPair({ send });
    near.send(Uint8Array.of(1));
    await vi.advanceTimersByTimeAsync(10);
    expect(() => near.send(Uint8Array.of(2))).toThrow('offline');
  });

  it('names what is wrong', () => {
    expect(() => createPair({ messagesPerSecond: 0 })).toThrow('messagesPerSecond');
    expect(() => createPair({ maxLength: 1999 })).toThrow('maxLength');
    expect(() => createPair({ rate: 5 } as any)).toThrow('no option "rate"');
    const { near } = createPair({ maxLength: 2000 });
    expect(() => near.send(new Uint8Array(1500))).toThrow('lower maxPacketBytes');
    expect(() => Array.from({ length: 9 }, () => near.send(new Uint8Array(1200)))).toThrow('pass on canSend');
    near.close();
    expect(() => near.send(Uint8Array.of(1))).toThrow('closed');
  });
});
