import { describe, expect, it } from 'vitest';
import { JitterBuffer, PlayoutClock, type Timed, unwrapTime, wrapTime } from '../../src/playout/index.js';

/** A buffer of frames that all came 50 ms after they were sent. */
function filled(frames: Timed[], options = {}) {
  const buffer = new JitterBuffer<Timed>(new PlayoutClock(100), options);
  for (const frame of frames) buffer.insert(frame, frame.timeMs + 50);
  return buffer;
}

const at = (...times: number[]) => times.map((timeMs) => ({ timeMs }));

function shown(buffer: JitterBuffer<Timed>, timeMs: number) {
  const { from, to, amount, starved } = buffer.seek(timeMs)!;
  return [from.timeMs, to.timeMs, amount, starved];
}

describe('a jitter buffer', () => {
  it('has nothing to show while empty', () => expect(filled([]).sample(0)).toBeUndefined());

  it('holds the first frame, interpolates in time order, extrapolates briefly, and holds', () => {
    const buffer = filled(at(0, 200, 100));
    expect([-20, 25, 150, 200, 250, 900].map((timeMs) => shown(buffer, timeMs))).toEqual([
      [0, 100, 0, false],
      [0, 100, 0.25, false],
      [100, 200, 0.5, false],
      [100, 200, 1, false],
      [100, 200, 1.5, true],
      [100, 200, 2, true],
    ]);
  });

  it('extrapolates only three gaps from frames close together, and not at all when told so', () => {
    expect(shown(filled(at(0, 1)), 90)).toEqual([0, 1, 4, true]);
    expect(shown(filled(at(0, 100), { extrapolationMs: 0 }), 190)).toEqual([0, 100, 1, true]);
  });

  it('shows nothing between the two sides of a cut', () => {
    const buffer = filled([{ timeMs: 0 }, { timeMs: 100, cut: 1 }]);
    expect([shown(buffer, 99), shown(buffer, 120)]).toEqual([
      [0, 0, 0, false],
      [100, 100, 0, true],
    ]);
  });

  it('does not starve after a still frame, and starts the next move one interval before it', () => {
    const buffer = filled([{ timeMs: 0 }, { timeMs: 100, still: true }]);
    expect(shown(buffer, 800)).toEqual([100, 100, 0, false]);
    expect([buffer.alters(1000, 899), buffer.alters(1000, 901)]).toEqual([false, true]);
    buffer.insert({ timeMs: 1000 }, 1050);
    expect([shown(buffer, 900)[2], shown(buffer, 950)[2]]).toEqual([0, 0.5]);
  });

  it('refuses repeats and stale backlog, and gives every frame back once', () => {
    const dropped: number[] = [];
    const buffer = filled(at(0, 100), { onDrop: ({ timeMs }: Timed) => dropped.push(timeMs) });
    const taken = [buffer.insert({ timeMs: 100 }, 160), ...at(200, 4900).map((frame) => buffer.insert(frame, 5000))];
    expect(taken).toEqual([false, false, true]);
    buffer.clear();
    expect(dropped.sort((a, b) => a - b)).toEqual([0, 100, 100, 200, 4900]);
  });

  it('stays bounded unsampled, and within its capacity', () => {
    const times = Array.from({ length: 1000 }, (_, index) => 100 * index);
    expect(filled(at(...times)).length).toBeLessThan(10);
    expect([4, 5].map((count) => filled(at(...times.slice(0, count)), { capacity: 4 }).length)).toEqual([4, 4]);
  });
});

describe('a playout clock', () => {
  /** Feeds it 20 frames a second, each late by what `lateMs` says, on an ordered link. */
  function run(durationMs: number, lateMs: (sentMs: number) => number, clock = new PlayoutClock(50), startMs = 0) {
    for (let sentMs = startMs, nowMs = 0; sentMs < startMs + durationMs; sentMs += 50) {
      nowMs = Math.max(nowMs, 7000 + sentMs + lateMs(sentMs));
      clock.observe(sentMs, nowMs, 50);
      clock.timeAt(nowMs);
    }
    return clock;
  }

  it('finds the offset between the clocks, and a delay of little over one interval', () => {
    const clock = run(10_000, () => 0);
    expect(clock.arrivalOffsetMs).toBe(7000);
    expect(clock.delayMs).toBeCloseTo(53, 0);
    expect(clock.timeAt(17_000, 200)).toBe(9800);
  });

  it('adds no delay for a lone hiccup or for stalls, but does for hiccups that recur', () => {
    const delayMs = (everyMs: number, lateMs: number) =>
      run(29_000, (sentMs) => (sentMs > 0 && sentMs % everyMs === 0 ? lateMs : 0)).delayMs;
    expect(delayMs(25_000, 200)).toBeLessThan(56);
    expect(delayMs(2000, 900)).toBeLessThan(56);
    expect(delayMs(2000, 200)).toBeGreaterThan(200);
  });

  it('keeps a large delay while hiccups still come now and then, and sheds it once they stop', () => {
    const lateMs = (sentMs: number) => (sentMs > 0 && sentMs % (sentMs < 12_000 ? 1000 : 6000) === 0 ? 300 : 0);
    const clock = run(29_000, lateMs);
    expect(clock.delayMs).toBeGreaterThan(300);
    expect(run(6000, () => 0, clock, 29_000).delayMs).toBeLessThan(56);
  });

  it('starts afresh on a reset', () => {
    const clock = run(5000, () => 0);
    clock.reset();
    expect(clock.started).toBe(false);
    expect(run(50, () => 9000, clock, 5000).arrivalOffsetMs).toBe(16_000);
  });
});

it('a wire time comes back to a quarter of a millisecond, from within half an hour', () => {
  for (const timeMs of [0, -3.25, 2 ** 22 - 0.25, 1.8e12 + 0.75]) {
    for (const awayMs of [-1.8e6, 0, 1.8e6]) expect(unwrapTime(wrapTime(timeMs + 0.1), timeMs + awayMs)).toBe(timeMs);
  }
});
