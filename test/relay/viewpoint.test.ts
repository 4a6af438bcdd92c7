import { describe, expect, it } from 'vitest';
import { createWorld } from '../support/hosted-world.js';

/** A viewer at 0, a neighbour beside them, and a singer 500 m away. */
function meet(options: any = {}, ownPlaces = [0]) {
  const world = createWorld();
  const host = world.addHost(options);
  const [viewer, others] = [world.join(host), world.join(host)];
  for (const x of ownPlaces) viewer.walk({}, x);
  const [neighbour, singer] = [2, 500].map((x) => others.walk({}, x).id);
  /** Whether each of the two comes at full rate, slowly or not at all. */
  function rates() {
    world.run(1500);
    viewer.poses.clear();
    world.run(1500);
    return [neighbour, singer].map((id) => {
      const { length = 0 } = viewer.poses.get(id) ?? {};
      return length > 40 ? 'full' : length > 0 ? 'slow' : 'none';
    });
  }
  return { world, viewer, singer, rates };
}

describe('a viewpoint', () => {
  it('is the nearest own avatar, until the client sets one, which lasts through a reconnection', () => {
    const { viewer, rates } = meet({}, [-500, 0]);
    expect(rates()).toEqual(['full', 'slow']);
    const reused = [500, 0, 0];
    viewer.room.setViewpoint(reused);
    reused[0] = 0;
    expect(rates()).toEqual(['slow', 'full']);
    viewer.connect();
    expect(rates()).toEqual(['slow', 'full']);
    viewer.room.setViewpoint(undefined);
    expect(rates()).toEqual(['full', 'slow']);
    expect(() => viewer.room.setViewpoint({ x: 1 })).toThrow('position must be [x, y, z]');
  });

  it("gives way to the host's rule, and to the game's own", () => {
    const { viewer, rates } = meet({ filterViewpoint: (_: any, at: any) => (at.y < 100 ? at : undefined) });
    viewer.room.setViewpoint([500, 200, 0]);
    expect(rates()).toEqual(['full', 'slow']);
    viewer.room.setViewpoint([500, 0, 0]);
    viewer.peer.player.viewpoint = { x: 0, y: 0, z: 0 };
    expect([rates(), viewer.peer.player.clientViewpoint.x]).toEqual([['full', 'slow'], 500]);
  });

  it('is sent twice a second at most, and not for a small move', () => {
    let asked = 0;
    const { world, viewer } = meet({ filterViewpoint: () => void asked++ });
    world.run(3000, () => viewer.room.setViewpoint([Math.sin(world.now) / 3, 0, 0]));
    expect(asked).toBe(1);
    world.run(3000, () => viewer.room.setViewpoint([world.now, 0, 0]));
    expect(asked).toBeOneOf([6, 7]);
  });
});

describe('an avatar in focus', () => {
  it('comes at full rate from afar, after a reconnection too', () => {
    const { viewer, singer, rates } = meet();
    viewer.room.setFocus([singer]);
    expect(rates()).toEqual(['full', 'full']);
    viewer.connect();
    expect(rates()).toEqual(['full', 'full']);
    viewer.room.setFocus([]);
    expect(rates()).toEqual(['full', 'slow']);
    expect(() => viewer.room.setFocus(Array(9).fill('a'))).toThrow('8 avatars');
  });

  it.each([
    ['stays hidden', { priority: (_player: any, _avatar: any, metres: number) => +(metres < 100) }, 'none'],
    ['can be refused', { limits: { focusPerPlayer: 0 } }, 'slow'],
  ])('%s', (_, options, rate) => {
    const { viewer, singer, rates } = meet(options);
    viewer.room.setFocus([singer]);
    expect(rates()).toEqual(['full', rate]);
  });

  it('comes first within the budget', () => {
    const { world, viewer, singer } = meet({ bytesPerSecond: 2000 });
    viewer.room.setFocus([singer]);
    world.run(5000);
    viewer.poses.clear();
    const spent = () => viewer.peer.player.connection.stats.channels.poses.sent;
    const before = spent();
    world.run(5000);
    expect(spent() - before).toBeLessThan(5 * 2000 * 1.1);
    const other = [...viewer.poses].find(([id]) => id !== singer)?.[1] ?? [];
    expect(viewer.poses.get(singer).length).toBeGreaterThan(2 * other.length);
  });
});
