import { describe, expect, it } from 'vitest';
import { Lobby } from '../../bench/playout/lobby.js';
import { JITTERY, pair, SEEDS, speeds, tap, walk, watch } from './scene.js';

const starvedShare = (frames: { starved: boolean }[]) => frames.filter((frame) => frame.starved).length / frames.length;

describe('a link that was called ordered', () => {
  it.each(SEEDS)('plays smoothly though it loses packets (seed %d)', (seed) => {
    const settings = { seed, conditions: JITTERY, delivery: 'lossy' } as const;
    const { lobby, view } = pair(settings, { keyframeInterval: 500 }, { delivery: 'ordered' });
    lobby.run(20_000);
    expect(starvedShare(view.since(5000))).toBeLessThan(0.01);
    expect(view.last.nowMs - view.last.timeMs).toBeLessThan(240);
    expect(view.log).toEqual(['join']);
  });

  it('takes the same keyframeInterval while it is losing packets as before', () => {
    const { lobby, sender, receiver } = pair({ conditions: JITTERY, delivery: 'lossy' }, {}, { delivery: 'ordered' });
    lobby.run(5000);
    expect(sender.room.stats.flow!.lossy).toBe('loss');
    walk(sender, { keyframeInterval: 500 });
    lobby.run(2000);
    expect(receiver.room.avatars.size).toBe(2);
  });

  it('goes back to its small packets after an outage, with no seam at either change', () => {
    const { lobby, sender, view } = pair();
    const wire = tap(sender);
    const bytesInNext = (durationMs: number) => {
      wire.packets.length = 0;
      lobby.run(durationMs);
      return wire.packets.reduce((sum, packet) => sum + packet.length, 0);
    };
    lobby.run(2000);
    const before = bytesInNext(2000);
    wire.open = false;
    lobby.run(100);
    wire.open = true;
    lobby.run(1000);
    expect(bytesInNext(2000)).toBeGreaterThan(1.2 * before);
    lobby.run(30_000);
    expect(bytesInNext(2000)).toBeLessThan(1.05 * before);
    expect(view.since(1000).filter((frame) => frame.jumped)).toEqual([]);
    expect(Math.max(...speeds(view.since(5000)).map((speed) => Math.abs(speed - 1)))).toBeLessThan(0.1);
  });

  it('hears no notice of loss while all arrives', () => {
    const { lobby, receiver } = pair({ conditions: JITTERY });
    lobby.run(1000);
    const wire = tap(receiver);
    lobby.run(10_000);
    expect(wire.packets).toEqual([]);
  });
});

describe('a lossy link', () => {
  it('loses no more than the two poses when it loses two in a row, wherever the keyframes fall', () => {
    const { lobby, sender, view } = pair({ delivery: 'lossy' });
    lobby.run(1000);
    view.avatar.setDelay(110);
    let count = 0;
    sender.onSend = () => ++count % 13 > 1;
    lobby.run(12_000);
    expect(starvedShare(view.since(3000))).toBe(0);
  });

  it('carries one notice in two seconds to a sender, however many miss its poses', () => {
    const lobby = new Lobby({ delivery: 'lossy', conditions: { latencyMs: 5 } });
    const sender = lobby.join();
    walk(sender);
    const receivers = [0, 1, 2, 3].map(() => (lobby.run(60), lobby.join()));
    lobby.run(1000);
    let count = 0;
    sender.onSend = () => ++count % 7 > 0;
    lobby.run(1000);
    const wires = receivers.map(tap);
    lobby.run(10_000);
    expect(wires.flatMap(({ packets }) => packets)).toHaveLength(5);
  });

  it('shows a still avatar to a newcomer whose first greeting is lost, well before the next heartbeat', () => {
    const { lobby, walker } = pair({ delivery: 'lossy' });
    walker.path = () => 7;
    lobby.run(4200);
    const late = lobby.join();
    const view = watch(late);
    let count = 0;
    late.onSend = () => count++ > 0;
    lobby.run(350);
    expect(view.log).toEqual(['join']);
  });
});
