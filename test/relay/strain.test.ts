import { expect, it } from 'vitest';
import { Strain } from '../../src/relay/fan-out/strain.js';
import { createWorld } from '../support/hosted-world.js';

const TICK_MS = 1000 / 30;

it('a host that cannot keep up keeps near avatars smooth, and gives the far ones back once it can', () => {
  const world = createWorld();
  const host = world.addHost({ priority: (_player: any, avatar: any) => (avatar.meta.near ? 1 : 1 / 2) });
  // Each encoding keeps this host from its next round, as a slow processor would.
  let encodingMs = 0.45;
  let busyUntilMs = 0;
  let rounds = 0;
  const { update } = host;
  host.update = (nowMs: number) => {
    if (nowMs < Math.max(busyUntilMs, host.deadlineMs)) return;
    const before = host.stats.poses.encoded;
    update(nowMs);
    busyUntilMs = nowMs + encodingMs * (host.stats.poses.encoded - before);
    rounds++;
  };
  const watcher = world.join(host);
  const near = world.join(host).walk({ meta: { near: true } });
  const [far] = [0, 1, 2].flatMap(() => {
    const crowd = world.join(host);
    return Array.from({ length: 50 }, () => crowd.walk());
  });
  const rateOf = ({ id }: any) => watcher.poses.get(id).filter(({ atMs }: any) => atMs > world.now - 1000).length;

  world.run(2500);
  rounds = 0;
  world.run(1000);
  expect(host.stats.strain).toBeGreaterThan(0);
  expect(rounds).toBeGreaterThanOrEqual(30);
  expect(rateOf(near)).toBeGreaterThan(28);
  expect(rateOf(far)).toBeLessThan(10);

  encodingMs = 0;
  for (let seconds = 0; host.stats.strain > 0 && seconds < 20; seconds++) world.run(1000);
  world.run(1600);
  expect(rateOf(far)).toBeGreaterThan(13);
});

function run(strain: Strain, seconds: number, roundOf: () => { lateMs: number; encodings: number }) {
  const levels = [];
  for (let nowMs = 0, encoded = 0; nowMs < 1000 * seconds; nowMs += TICK_MS) {
    const { lateMs, encodings } = roundOf();
    strain.noteRound(nowMs, lateMs, (encoded += encodings));
    levels.push(strain.level);
  }
  return levels;
}

it('lateness that encoding cannot explain, such as a slow caller, thins out nothing', () => {
  const strain = new Strain(TICK_MS);
  expect(Math.max(...run(strain, 10, () => ({ lateMs: 100, encodings: 10 })))).toBe(0);
  expect(strain.delayMs).toBe(200);
});

it('strain ends with the load, though the caller stays late', () => {
  const strain = new Strain(TICK_MS);
  let rounds = 0;
  const levels = run(strain, 30, () => ({ lateMs: 16, encodings: rounds++ < 60 ? 500 : 0 }));
  expect([Math.max(...levels) > 1, levels.at(-1)]).toEqual([true, 0]);
});

it('a host that is overloaded whenever it eases tries ever less often', () => {
  const strain = new Strain(TICK_MS);
  const levels = run(strain, 300, () => ({ lateMs: strain.level === 0 ? 30 : 0, encodings: 500 }));
  const tries = levels.filter((level, at) => level === 0 && levels[at - 1] === 1).length;
  // After 4, 8, 16, 32 and then every 64 seconds.
  expect(tries).toBe(7);
});
