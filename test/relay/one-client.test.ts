import { describe, expect, it } from 'vitest';
import { defineRig } from '../../src/pose/index.js';
import { createWorld } from '../support/hosted-world.js';

const numbered = (number: number, size = 4) =>
  new Uint8Array(Uint32Array.from({ length: size / 4 }, () => number).buffer);

/** Follows a promise without waiting for it. */
function watch(promise: Promise<unknown>) {
  const watched = { outcome: 'pending' };
  promise.then(
    () => (watched.outcome = 'fine'),
    (error) => (watched.outcome = error.code),
  );
  return watched;
}
const outcomesOf = (all: { outcome: string }[]) => [...new Set(all.map(({ outcome }) => outcome))].sort();

const chain = (bones: number, name = 'bone') =>
  defineRig({
    names: Array.from({ length: bones }, (_, bone) => `${name} ${bone}`),
    parents: Array.from({ length: bones }, (_, bone) => (bone === 0 ? -1 : 0)),
    rest: Array.from({ length: bones }, () => [0, 0, 0, 0, 0, 0, 1]).flat(),
  });

describe('every share and fetch settles', () => {
  it('when a late joiner asks for more assets than a connection carries at once', async () => {
    const world = createWorld();
    const host = world.addHost({ limits: { assetsPerPlayer: 150 } });
    const owners = [world.join(host), world.join(host)];
    const hashes = Array.from({ length: 300 }, (_, i) => owners[i % 2].room.share(numbered(i)).hash);
    world.run(500);
    const { room } = world.join(host);
    const fetches = hashes.map((hash) => watch(room.fetch(hash)));
    await world.settle(3000);
    expect(outcomesOf(fetches)).toEqual(['fine']);
  });

  it('when a player shares more than a connection carries at once', async () => {
    const world = createWorld();
    const host = world.addHost({ limits: { assetsPerPlayer: 300 } });
    const { room } = world.join(host);
    const shares = Array.from({ length: 300 }, (_, i) => watch(room.share(numbered(i)).ready));
    await world.settle(2000);
    expect([outcomesOf(shares), host.stats.assetBytes]).toEqual([['fine'], 1200]);
  });

  it('when the connection breaks in the middle of an upload', async () => {
    const world = createWorld();
    const ann = world.join(world.addHost(), { conditions: { bytesPerSecond: 100_000 } });
    const share = watch(ann.room.share(numbered(1, 100_000)).ready);
    await world.settle(300);
    ann.connect();
    await world.settle(2000);
    expect(share.outcome).toBe('fine');
  });

  it('when the same asset is fetched again before the host has heard that it arrived', async () => {
    const world = createWorld();
    const host = world.addHost();
    const { hash } = world.join(host).room.share(numbered(1));
    const bo = world.join(host, { ordered: false, conditions: { latencyMs: 100 } });
    const { deliver } = bo.down;
    const fetches = [watch(bo.room.fetch(hash))];
    bo.down.deliver = (packet: Uint8Array) => {
      deliver(packet);
      fetches.push(watch(bo.room.fetch(hash)));
    };
    await world.settle(2000);
    bo.down.deliver = deliver;
    await world.settle(2000);
    expect(outcomesOf(fetches)).toEqual(['fine']);
  });
});

describe('one client', () => {
  it('cannot keep a freed asset in memory by downloading it slowly', async () => {
    const world = createWorld();
    const host = world.addHost();
    const shirt = world.join(host).room.share(numbered(1, 200_000));
    const slow = world.join(host, { down: { bytesPerSecond: 40_000 } });
    const fetch = watch(slow.room.fetch(shirt.hash));
    await world.settle(1000);
    shirt.release();
    await world.settle(2000);
    expect([fetch.outcome, slow.peer.player.connection.stats.queuedBytes]).toEqual(['missing-asset', 0]);
  });

  it('cannot own an asset under a smaller size than it has', () => {
    const world = createWorld();
    const host = world.addHost();
    const [liar, owner] = [world.join(host), world.join(host)];
    const bytes = numbered(1, 100);
    world.run(100);
    const { deliver } = liar.up;
    // An offer ends with its size.
    liar.up.deliver = (packet: Uint8Array) => {
      const at = Buffer.from(packet).indexOf(hash);
      if (at >= 0 && packet[at + 64] === 100) packet[at + 64] = 1;
      deliver(packet);
    };
    liar.down.cut = true;
    const { hash } = liar.room.share(bytes);
    world.run(100);
    expect(host.stats.assetBytes).toBe(1);
    owner.room.share(bytes);
    world.run(200);
    expect(host.stats.assetBytes).toBe(100);
    owner.room.close();
    world.run(100);
    expect(host.stats.assetBytes).toBe(0);
  });

  it.each([
    [128, undefined],
    [129, 'rate-limited'],
  ])('pays for a pose of %i bones by its size', (bones, code) => {
    const world = createWorld();
    const player = world.join(world.addHost({ limits: { posesPerSecond: 33 } }));
    const rig = chain(bones);
    const me = player.room.publish(rig);
    const pose = rig.rest.slice();
    world.run(3500, () => me.isDue(player.now()) && ((pose[0] += 0.1), me.send(pose, player.now())));
    expect(player.errors[0]?.code).toBe(code);
  });

  it.each([
    [false, undefined],
    [true, 'rate-limited'],
  ])('pays more for keyframes that change their settings: %s', (changing, code) => {
    const world = createWorld();
    const player = world.join(world.addHost({ limits: { posesPerSecond: 100 } }));
    const rig = chain(4);
    const hash = Buffer.from(Uint32Array.of(rig.hash).buffer);
    const { deliver } = player.up;
    let count = 0;
    // In a predictive keyframe, the rig's hash lies between the format and the setting.
    player.up.deliver = (packet: Uint8Array) => {
      const at = Buffer.from(packet).indexOf(Buffer.concat([Buffer.of(0x11), hash]));
      if (at >= 0 && changing) packet[at + 5] = count++;
      deliver(packet);
    };
    const me = player.room.publish(rig, { keyframeInterval: 1 });
    const pose = rig.rest.slice();
    world.run(1000, () => me.isDue(player.now()) && ((pose[0] += 0.1), me.send(pose, player.now())));
    expect(player.errors[0]?.code).toBe(code);
  });

  it.each([
    [128, 0],
    [1024, 1],
  ])('pays for new rigs of %i bones by their size', (bones, refusals) => {
    const world = createWorld();
    const player = world.join(world.addHost({ limits: { avatarsPerPlayer: 8 } }));
    const me = player.room.publish(chain(1));
    for (let change = 0; change < 5; change++) {
      const rig = chain(bones, `rig ${change}`);
      me.setRig(rig);
      world.run(50);
      me.send(rig.rest, player.now());
      world.run(50);
    }
    expect(player.errors.length).toBe(refusals);
  });

  it.each([
    ['teleports', (me: any) => me.teleport()],
    ['changes its meta', (me: any, nowMs: number) => me.setMeta({ nowMs })],
  ])('that %s at every frame keeps to a low rate far away, and its last pose still arrives', (_name, act) => {
    const world = createWorld();
    const host = world.addHost();
    const [viewer, restless] = [world.join(host), world.join(host)];
    viewer.walk({ rate: 1 });
    const mover = restless.walk({}, 1000);
    const run = (durationMs: number) => world.run(durationMs, () => act(mover.me, world.now));
    run(1000);
    const before = viewer.poses.get(mover.id).length;
    run(2000);
    expect(viewer.poses.get(mover.id).length - before).toBeLessThan(15);
    mover.frozen = true;
    world.run(1500);
    expect(viewer.poses.get(mover.id).at(-1)).toMatchObject({ still: true, exact: true });
  });
});
