import { describe, expect, it } from 'vitest';
import { PlayoutClock } from '../../src/playout/index.js';
import { Ball, createSession, pictureOf, Sign } from '../support/entity-session.js';

/** A ball whose x is the authority's time in seconds since `startMs`, so a view shows which moment it is drawn from. */
function rolling(link = {}, startMs = 0, rate = 20) {
  const session = createSession({ rate }, startMs);
  const ball = session.authority.spawn(Ball, { x: 0, score: 0 });
  const player = session.join(link);
  const roll = (ticks: number) => {
    const shown: number[] = [];
    session.run(
      ticks,
      () => (ball.state.x = (session.now() - startMs) / 1000),
      () => shown.push(player.replica.all(Ball)[0]?.state.x),
    );
    return shown;
  };
  roll(5 * rate);
  return { ...session, ...player, ball, roll };
}

const stepsOf = (values: number[]) => values.slice(1).map((value, i) => value - values[i]);

describe('a view', () => {
  it.each([0, 2 ** 22 - 7000, 1.8e12])('moves evenly between ticks, on a clock that starts at %i', (startMs) => {
    const { roll } = rolling({ conditions: { latencyMs: 30 } }, startMs);
    for (const step of stepsOf(roll(100))) expect(step).toBeCloseTo(0.0125, 2.9);
  });

  it('keeps moving under jitter, reordering and loss, seed 1', () => {
    const { roll } = rolling({ conditions: { latencyMs: 60, jitterMs: 40, loss: 0.1 } });
    const steps = stepsOf(roll(600));
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
    expect(steps.filter((step) => Math.abs(step - 0.0125) > 0.004).length / steps.length).toBeLessThan(0.02);
  });

  it('lags by a pinned delay', () => {
    const { roll, now, replica } = rolling({ replica: { delayMs: 200 } });
    expect(roll(20).at(-1)).toBeCloseTo((now() - 12.5 - 200) / 1000, 2);
    expect(replica.timeMs).toBeCloseTo(now() - 12.5 - 200, 0);
    expect(replica.all(Ball)[0].latest.x).toBeCloseTo((now() - 50) / 1000);
  });

  it.each([0, 5 * 2 ** 24])('follows a timeline from outside, whose clock starts at %i', (startMs) => {
    const { roll, now } = rolling({ replica: { timeline: { timeAt: (nowMs: number) => nowMs - 130 } } }, startMs);
    expect(roll(20).at(-1)).toBeCloseTo((now() - startMs - 12.5 - 130) / 1000, 3);
  });

  it('shares a playout clock with other streams', () => {
    const timeline = new PlayoutClock(50);
    const { roll, now } = rolling({ conditions: { latencyMs: 80 }, replica: { timeline } });
    expect(roll(20).at(-1)).toBeCloseTo(timeline.timeAt(now() - 12.5) / 1000, 3);
  });

  it('stays still until the tick before a move, and gains no delay from the silence', () => {
    const { run, ball, replica, now } = rolling({ replica: { delayMs: 300 } });
    const restX = ball.state.x;
    run(200);
    const movedAtMs = now();
    ball.state.x = restX + 1;
    run(10, undefined, () => {
      const share = Math.max(0, Math.min(1, (replica.timeMs! - movedAtMs + 50) / 50));
      expect(replica.all(Ball)[0].state.x).toBeCloseTo(restX + share, 2);
    });

    const adaptive = rolling();
    for (let i = 0; i < 20; i++) adaptive.run(9, (tick) => tick === 0 && adaptive.ball.state.x++);
    expect(adaptive.now() - adaptive.replica.timeMs!).toBeLessThan(100);
  });

  it('jumps at a teleport whose snapshot was lost', () => {
    const { run, ball, down, replica } = rolling({ replica: { delayMs: 200 } });
    run(20, () => (ball.state.x = 0));
    ball.state.x = 900;
    ball.teleport();
    down.configure({ loss: 1 });
    run(1);
    down.configure({ loss: 0 });
    const shown = new Set<number>();
    run(20, undefined, () => shown.add(replica.all(Ball)[0].state.x));
    expect([...shown]).toEqual([0, 900]);
  });

  it('ends in the right state when its last change was held up by a stall', () => {
    const { authority, run, ball, down, replica } = rolling({ ordered: true });
    down.configure({ latencyMs: 3000 });
    ball.state.x = -7;
    run(1);
    down.configure({ latencyMs: 0 });
    run(100);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });
});

describe('spawns and despawns', () => {
  it('show when their moment does', () => {
    const { authority, run, replica, now } = rolling({ replica: { delayMs: 300 } });
    const lateness: number[] = [];
    let changedAtMs = now();
    for (const name of ['spawn', 'despawn'] as const) replica.on(name, () => lateness.push(now() - changedAtMs));
    const sign = authority.spawn(Sign, { text: 'hello' });
    run(20);
    changedAtMs = now();
    sign.despawn();
    run(20);
    expect(lateness).toHaveLength(2);
    for (const ms of lateness) expect(Math.abs(ms - 300)).toBeLessThanOrEqual(12.5);
  });

  it('that passed while the tab was hidden are skipped', () => {
    const { authority, join, run } = createSession({ maxEntities: 1 });
    const player = join();
    let sign = authority.spawn(Sign, { text: 'first' });
    run(20);
    player.hidden = true;
    run(500, (tick) => {
      sign.despawn();
      sign = authority.spawn(Sign, { text: `${tick}` });
    });
    run(20);
    player.hidden = false;
    run(20);
    expect(player.events).toEqual(['spawn sign 0', 'despawn sign 0', 'spawn sign 0']);
    expect(pictureOf(player.replica)).toEqual([[0, 'sign', { text: '499' }]]);
  });

  it('all fire although one listener throws', () => {
    const { authority, join, run } = createSession();
    for (const text of ['a', 'b']) authority.spawn(Sign, { text });
    const { replica, events } = join();
    replica.on('spawn', () => {
      throw new Error('no model');
    });
    expect(() => run(20)).toThrow('no model');
    expect(events).toEqual(['spawn sign 0', 'spawn sign 1']);
  });

  it('end with the connection', () => {
    const { authority, run, connection, client, events } = rolling();
    const left: unknown[] = [];
    authority.on('leave', (gone) => left.push(gone));
    connection.close('bye');
    run(20);
    expect(events).toEqual(['spawn ball 0', 'despawn ball 0']);
    expect(left).toEqual([client]);
    expect(authority.clients.size).toBe(0);
  });
});
