import { runInNewContext } from 'node:vm';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { createMemoryLinks, simulateLink, simulateSocket } from 'posewire/transport';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function socketWith(options: object) {
  const sent: number[] = [];
  const received: [number[], unknown][] = [];
  const network = simulateSocket({
    send: (bytes) => sent.push(bytes[0]!),
    receive: (bytes, from) => received.push([[...bytes], from]),
    ...options,
  });
  return { network, sent, received };
}

describe("a game's socket behind the simulator", () => {
  test('delays each way by the latency, and keeps the sender of each packet', () => {
    const { network, sent, received } = socketWith({ conditions: { latencyMs: 50 } });
    network.send(Uint8Array.of(1));
    network.receive(Uint8Array.of(9, 2, 9).subarray(1, 2), 7);
    network.receive(Uint8Array.of(3).buffer, '7');
    network.receive(Uint8Array.of(4));
    vi.advanceTimersByTime(49);
    expect([sent, received]).toEqual([[], []]);
    vi.advanceTimersByTime(1);
    expect(sent).toEqual([1]);
    expect(received).toEqual([
      [[2], 7],
      [[3], '7'],
      [[4], undefined],
    ]);
  });

  test('reads Blobs in order, and leaves text to the game', async () => {
    vi.useRealTimers();
    const { network, received } = socketWith({});
    expect(network.receive('chat')).toBe(false);
    for (const size of [200_000, 1]) expect(network.receive(new Blob([new Uint8Array(size)]))).toBe(true);
    await vi.waitUntil(() => received.length === 2, 60_000);
    expect(received.map(([bytes]) => bytes.length)).toEqual([200_000, 1]);
  });

  test("takes another realm's ArrayBuffer, as a frame or a test runner gives", () => {
    const { network, received } = socketWith({});
    expect(network.receive(runInNewContext('Uint8Array.of(5).buffer'))).toBe(true);
    expect(received).toEqual([[[5], undefined]]);
  });

  test('loses a Blob that cannot be read, with no unhandled rejection, and goes on', async () => {
    vi.useRealTimers();
    const { network, received } = socketWith({});
    network.receive(Object.assign(new Blob(), { arrayBuffer: () => Promise.reject(new Error('unreadable')) }));
    network.receive(new Blob([Uint8Array.of(6)]));
    await vi.waitUntil(() => received.length > 0, 60_000);
    expect(received).toEqual([[[6], undefined]]);
  });

  test.each([true, false])('loses packets only when it is not ordered (ordered: %s)', (ordered) => {
    const { network, sent } = socketWith({ conditions: { latencyMs: 20, loss: 0.3 }, ordered });
    const all = Array.from({ length: 200 }, (_, i) => i);
    for (const i of all) network.send(Uint8Array.of(i));
    vi.advanceTimersByTime(60_000);
    if (ordered) expect(sent).toEqual(all);
    else expect(Math.abs(sent.length - 140)).toBeLessThan(25);
  });

  test('replaces its conditions whole, shows its backlog, and drops all at close', () => {
    const { network, sent } = socketWith({ conditions: { latencyMs: 500 } });
    network.simulate({ bytesPerSecond: 1000 });
    network.send(new Uint8Array(100));
    network.send(new Uint8Array(100));
    expect(network.bufferedBytes()).toBe(200);
    vi.advanceTimersByTime(100);
    expect(sent).toHaveLength(1);
    network.close();
    expect(vi.getTimerCount()).toBe(0);
  });

  test('names a wrong argument', () => {
    expect(() => socketWith({ conditions: 'dial-up' })).toThrow(/preset.*dial-up/);
    expect(() => socketWith({ receive: undefined })).toThrow(/receive/);
  });
});

describe('a live link behind the simulator', () => {
  test.each(['near', 'far'])('delivers the last packet before the close, when the %s end closes', async (closer) => {
    const [inner, far] = createMemoryLinks();
    const near = simulateLink(inner, { conditions: { latencyMs: 80 } });
    const [from, to] = closer === 'near' ? [near, far] : [far, near];
    const heard: unknown[] = [];
    to.on('packet', (packet) => heard.push(packet[0]));
    to.on('close', () => heard.push('close'));
    from.send(Uint8Array.of(5));
    from.close();
    await vi.advanceTimersByTimeAsync(79);
    expect(heard).toEqual([]);
    await vi.advanceTimersByTimeAsync(1);
    expect(heard).toEqual([5, 'close']);
    expect(vi.getTimerCount()).toBe(0);
  });

  test('closes in the end although everything is lost', async () => {
    const [inner, far] = createMemoryLinks();
    const near = simulateLink(inner, { conditions: { loss: 1 } });
    const closed = vi.fn();
    far.on('close', closed);
    near.send(Uint8Array.of(5));
    near.close();
    await vi.advanceTimersByTimeAsync(5000);
    expect(closed).toHaveBeenCalledOnce();
    expect(vi.getTimerCount()).toBe(0);
  });
});
