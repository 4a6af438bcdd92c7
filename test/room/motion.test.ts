import { describe, expect, it } from 'vitest';
import { FRAME_MS, JITTERY, pair, SEEDS, speeds, tap, walk } from './scene.js';

const within = (values: number[], min: number, max: number) => {
  expect(values.length).toBeGreaterThan(0);
  expect(Math.min(...values)).toBeGreaterThanOrEqual(min);
  expect(Math.max(...values)).toBeLessThanOrEqual(max);
};

describe('the send rate', () => {
  it.each([30, 45, 59.94, 60, 72, 90, 144, 240])('holds at 30 Hz under a %d Hz display, with even motion', (fps) => {
    const { lobby, sender, view } = pair();
    sender.frameMs = () => 1000 / fps;
    lobby.run(2000);
    const wire = tap(sender);
    lobby.run(10_000);
    within([wire.packets.length], 297, 303);
    within(speeds(view.since(3000)), 0.9, 1.1);
    expect(view.since(3000).filter((frame) => frame.starved)).toEqual([]);
  });

  it.each(SEEDS)('shows uneven frames as even motion (seed %d)', (seed) => {
    const { lobby, sender, view } = pair({ seed });
    sender.frameMs = () => 8 + 20 * lobby.random();
    lobby.run(15_000);
    within([sender.room.stats.packets.sent / 15], 29, 31);
    within(speeds(view.since(3000)), 0.88, 1.12);
  });

  it.each(['ordered', 'lossy'] as const)('falls to a heartbeat while the avatar is still (%s)', (delivery) => {
    const { lobby, sender, walker, view } = pair({ delivery });
    walker.path = (timeMs) => Math.min(1, timeMs / 1000);
    lobby.run(4000);
    const wire = tap(sender);
    lobby.run(30_000);
    within([wire.packets.length], 28, 30);
    expect(view.log).toEqual(['join']);
    expect(view.since(1200).some((frame) => frame.starved)).toBe(false);
    within(
      view.since(1200).map((frame) => frame.x),
      0.999,
      1.001,
    );
  });

  it('keeps the right speed when the sender drops to 10 Hz and returns', () => {
    const { lobby, sender, view } = pair();
    lobby.run(3000);
    sender.frameMs = () => 100;
    lobby.run(6000);
    expect(view.since(6000).some((frame) => frame.starved)).toBe(false);
    sender.frameMs = () => FRAME_MS;
    lobby.run(16_000);
    within(speeds(view.since(1000)), 0.85, 1.1);
    expect(view.avatar.stats.delayMs).toBeLessThan(40);
  });
});

describe('the delay', () => {
  it.each(['ordered', 'lossy'] as const)('settles after a first packet that is 800 ms late (%s)', (delivery) => {
    const { lobby, sender, receiver, view } = pair({ delivery });
    const link = sender.links.get(receiver)!;
    link.configure({ latencyMs: 840 });
    lobby.run(FRAME_MS);
    link.configure({ latencyMs: 40 });
    lobby.run(12_000);
    within(
      view.since(2000).map((frame) => frame.nowMs - frame.timeMs - 40),
      33,
      50,
    );
  });

  it('stays least through an hour of a fast clock, past the wrap of times and sequence numbers', () => {
    const { lobby, sender, receiver, walker, view } = pair({}, { rate: 10 });
    sender.frameMs = () => 100 / 1.001;
    sender.clock = (lobbyMs) => 1e12 + 1.001 * lobbyMs;
    walker.path = (timeMs) => Math.sin(timeMs / 1000);
    lobby.run(10_000);
    const [lags, wrapMs] = [[] as number[], 2 ** 22];
    let starved = 0;
    receiver.frameMs = () => 437;
    receiver.render = (nowMs) => {
      const sample = view.avatar.sample(nowMs);
      starved += Number(sample.starved);
      lags.push(((sender.clock(nowMs) - sample.timeMs) % wrapMs) - 40);
    };
    lobby.run(wrapMs);
    within(lags, 100, 108);
    expect(starved).toBe(0);
  }, 60_000);

  it('follows a route that gets longer and shorter', () => {
    const { lobby, sender, receiver, view } = pair({ delivery: 'lossy' });
    for (const latencyMs of [40, 200, 1500, 40]) {
      sender.links.get(receiver)!.configure({ latencyMs });
      lobby.run(7000);
      within([view.last.nowMs - view.last.timeMs - latencyMs], 33, 75);
      expect(view.last.starved).toBe(false);
    }
  });

  it.each(SEEDS)('covers jitter and loss, gently, and reports them (seed %d)', (seed) => {
    const { lobby, receiver, view } = pair({ seed, conditions: JITTERY, delivery: 'lossy' });
    lobby.run(30_000);
    const frames = view.since(3000);
    expect(frames.filter((frame) => frame.starved).length / frames.length).toBeLessThan(0.02);
    within(speeds(frames.map(({ nowMs, timeMs }) => ({ nowMs, x: timeMs / 1000 }))), 0.899, 1.041);
    const { delayMs, loss, bytes, bytesPerSecond } = view.avatar.stats;
    expect(Math.abs(delayMs - (view.last.nowMs - view.last.timeMs - 100))).toBeLessThan(12);
    within([loss], 0.005, 0.15);
    within([bytesPerSecond / (bytes / 30)], 0.7, 1.3);
    within([receiver.room.stats.jitterMs], 15, 40);
    expect(receiver.room.stats.loss).toBe(loss);
  });

  it('can be pinned and let go, without a pop', () => {
    const { lobby, view } = pair();
    lobby.run(1000);
    view.avatar.setDelay(2000);
    lobby.run(4000);
    expect(view.last.nowMs - view.last.timeMs - 40).toBeCloseTo(2000, 0);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
    expect(view.avatar.stats.delayMs).toBe(2000);
    view.avatar.setDelay(200);
    lobby.run(1000);
    view.avatar.setDelay(undefined);
    lobby.run(1000);
    within(speeds(view.since(5900)), 0.9, 3);
    expect(view.avatar.stats.delayMs).toBeLessThan(50);
    expect(() => view.avatar.setDelay(2001)).toThrow(/delayMs/);
  });

  it("keeps a peer's avatars on one timeline", () => {
    const { lobby, sender, view } = pair({ conditions: JITTERY, delivery: 'lossy' });
    lobby.run(3000);
    walk(sender).path = () => 5;
    lobby.run(3000);
    const [first, second] = view.shown.slice(-2);
    expect(first!.id).not.toBe(second!.id);
    expect(first!.timeMs).toBe(second!.timeMs);
  });
});

describe('a gap', () => {
  it('is extrapolated briefly, then held, then blended back from without a pop', () => {
    const { lobby, sender, walker, view } = pair({ delivery: 'lossy' });
    lobby.run(3000);
    const wire = tap(sender);
    wire.open = false;
    lobby.run(400);
    const held = view.since(3300);
    expect(held.every((frame) => frame.starved && frame.x === held[0]!.x)).toBe(true);
    within([held[0]!.x], 3.05, 3.11);
    wire.open = true;
    lobby.run(1000);
    within(speeds(view.since(2000)), 0, 3);
    expect(view.last.x).toBeCloseTo(walker.path(view.last.timeMs), 2);
  });

  it('does not bend rotations out of shape while it is blended back from', () => {
    const { lobby, sender, view } = pair({ delivery: 'lossy' });
    lobby.run(3000);
    const wire = tap(sender);
    wire.open = false;
    lobby.run(900);
    wire.open = true;
    lobby.run(1000);
    const turns = view.since(2000).map(({ nowMs, pose }) => ({ nowMs, x: Math.atan2(pose[12]!, pose[13]!) }));
    within(speeds(turns), -1.5, 1.5);
  });

  it.each(['sender', 'receiver', 'link'] as const)('ends live at once after a stall of the %s', (where) => {
    const { lobby, sender, receiver, view } = pair();
    lobby.run(3000);
    const wire = tap(sender);
    if (where === 'link') wire.open = false;
    else lobby.pause(where === 'sender' ? sender : receiver, 4000);
    lobby.run(4000);
    if (where === 'link') for (const packet of wire.packets) lobby.forward(sender, packet);
    wire.open = true;
    lobby.run(3000);
    within(
      view.since(7350).map((frame) => frame.nowMs - 1000 * frame.x),
      70,
      95,
    );
    // The moment shown never goes back to the backlog.
    within(
      view.since(7000).map((frame) => frame.nowMs - frame.timeMs),
      70,
      95,
    );
    expect(view.log).toEqual(['join']);
  });
});

describe('standing still', () => {
  it.each(SEEDS)('ends in the right pose when the last updates are lost (seed %d)', (seed) => {
    const { lobby, sender, walker, view } = pair({ seed, delivery: 'lossy' });
    walker.path = (timeMs) => Math.min(2, timeMs / 1000);
    sender.onSend = () => lobby.nowMs < 1950 || lobby.nowMs > 2100;
    lobby.run(2700);
    expect(view.last.x).toBeCloseTo(2, 2);
    expect(view.last.starved).toBe(false);
  });

  it('ends in the right pose even when the link was wrongly called ordered', () => {
    const { lobby, sender, walker, view } = pair();
    walker.path = (timeMs) => Math.min(2, timeMs / 1000);
    sender.onSend = () => lobby.nowMs < 1950 || lobby.nowMs > 2100;
    lobby.run(3800);
    expect(view.last.x).toBeCloseTo(2, 2);
  });

  it('does not smear the next move across the heartbeat gap', () => {
    const { lobby, walker, view } = pair();
    walker.path = (timeMs) => 10 * Math.max(0, timeMs / 1000 - 5.7);
    lobby.run(1000);
    view.avatar.setDelay(1500);
    lobby.run(7000);
    const early = view.shown.filter((frame) => frame.timeMs < 5660);
    expect(Math.max(...early.map((frame) => frame.x))).toBeLessThan(0.001);
    expect(view.last.x).toBeCloseTo(walker.path(view.last.timeMs), 2);
  });

  it('is what a game that stops giving poses looks like', () => {
    const { lobby, sender, view } = pair();
    lobby.run(2000);
    const { capture } = sender;
    sender.capture = () => {};
    lobby.run(30_000);
    within([view.last.x], 1.96, 2.001);
    sender.capture = capture;
    lobby.run(500);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
    expect(view.log).toEqual(['join']);
  });

  it.each([400, 5000])('goes on after a game whose own clock paused for %d ms', (pauseMs) => {
    const { lobby, sender, view } = pair();
    const { capture } = sender;
    sender.capture = (nowMs) => capture(nowMs < 3000 ? nowMs : Math.max(3000, nowMs - pauseMs));
    lobby.run(3000 + pauseMs + 2000);
    within(speeds(view.since(lobby.nowMs - 300)), 0.85, 1.1);
    within([view.last.x], 4.75, 5);
    expect(view.log).toEqual(['join']);
  });
});

describe('the timeline', () => {
  it.each([0, 40, 300])('jumps at a teleport and never slides, with %d ms of packets lost', (lostMs) => {
    const { lobby, sender, walker, view } = pair({ delivery: 'lossy' });
    lobby.run(2000);
    walker.me.teleport();
    walker.path = (timeMs) => 100 + timeMs / 1000;
    sender.onSend = () => lobby.nowMs >= 2000 + lostMs;
    lobby.run(2000);
    expect(view.shown.filter(({ x }) => (x > 2.2 && x < 101.9) || x > 104)).toEqual([]);
    expect(view.shown.filter((frame) => frame.jumped)).toEqual([view.shown[0], view.shown.find(({ x }) => x > 100)]);
  });

  it.each(SEEDS)('never shows a pose under the wrong parent, however bad the link (seed %d)', (seed) => {
    const { lobby, sender, receiver, walker, view } = pair({
      seed,
      conditions: { ...JITTERY, loss: 0.2, duplicate: 0.1 },
      delivery: 'lossy',
    });
    const isAboard = (timeMs: number) => Math.floor(timeMs / 1500) % 2 === 1;
    const { capture } = sender;
    sender.capture = (nowMs) => {
      walker.parent = isAboard(nowMs) ? { anchor: 'lift' } : null;
      capture(nowMs);
    };
    walker.path = (timeMs) => timeMs / 1000 - (isAboard(timeMs) ? 100 : 0);
    const worldXs: number[] = [];
    const parents = new Set<string>();
    receiver.render = (nowMs) => {
      if (!view.avatar) return;
      const { from, to, amount, fromParent, toParent, timeMs } = view.avatar.sample(nowMs);
      const [start, end] = [from[0]! + (fromParent ? 100 : 0), to[0]! + (toParent ? 100 : 0)];
      worldXs.push(start + (end - start) * amount - timeMs / 1000);
      parents.add(JSON.stringify(toParent));
    };
    lobby.run(12_000);
    within(worldXs, -1, 0.3);
    expect([...parents].sort()).toEqual(['null', '{"anchor":"lift"}']);
  });

  it('changes parent between two frames, with no gap on a clean link', () => {
    const { lobby, walker, view } = pair();
    walker.path = () => 0;
    lobby.run(2000);
    walker.parent = { avatar: 'somebody', bone: 7 };
    lobby.run(2000);
    expect(view.last.toParent).toEqual({ avatar: 'somebody', bone: 7 });
    expect(new Set(view.shown.map((frame) => frame.toParent)).size).toBe(2);
    expect(view.shown.some((frame) => frame.starved)).toBe(false);
  });

  it('fires an event when its moment is shown', () => {
    const { lobby, receiver, walker, view } = pair();
    lobby.run(1000);
    view.avatar.setDelay(300);
    const heard: unknown[] = [];
    receiver.room.on('event', (_, name, data) => heard.push([name, data, view.shown.length]));
    walker.me.emit('second', undefined, 1001);
    walker.me.emit('first', { power: 3 }, 1000);
    lobby.run(1000);
    const [first, second] = [1000, 1001].map((dueMs) => view.shown.findIndex((frame) => frame.timeMs >= dueMs));
    expect(heard).toEqual([
      ['first', { power: 3 }, first],
      ['second', undefined, second],
    ]);
  });

  it.each(SEEDS)('fires each event once under loss and duplication (seed %d)', (seed) => {
    const conditions = { ...JITTERY, loss: 0.1, duplicate: 0.25 };
    const { lobby, walker, view } = pair({ seed, conditions, delivery: 'lossy' });
    lobby.run(2000);
    const names = Array.from({ length: 40 }, (_, index) => `${index}`);
    for (const name of names) {
      walker.me.emit(name, null, lobby.nowMs);
      lobby.run(70);
    }
    lobby.run(1500);
    expect(view.log.slice(1).sort()).toEqual(names.map((name) => `event ${name}`).sort());
  });
});
