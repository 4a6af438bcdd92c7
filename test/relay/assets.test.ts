import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { createWorld } from '../support/hosted-world.js';

const picture = (size: number, shade = 1) => Uint8Array.from({ length: size }, (_, i) => i * shade);
const hashOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const outcome = (promise: Promise<unknown>) =>
  promise.then(
    () => 'fine',
    (error) => error.code,
  );

describe('assets', () => {
  it('are sent once, fetched with progress, and freed with their last owner', async () => {
    const world = createWorld();
    const host = world.addHost();
    const [ann, bo, cy] = [0, 1, 2].map(() => world.join(host));
    const shirt = picture(300_000);
    const { hash, ready } = ann.room.share(shirt);
    const progress: number[] = [];
    const fetched = cy.room.fetch(hash, { onProgress: (done: number, total: number) => progress.push(done / total) });
    await world.settle(2000);
    await ready;
    expect([hash, hashOf(await fetched)]).toEqual([hashOf(shirt), hash]);
    expect([progress[0], progress.length > 3, progress.at(-1)]).toEqual([0, true, 1]);

    const second = bo.room.share(shirt);
    world.run(100);
    await second.ready;
    expect(bo.room.stats.channels.large?.sent + (bo.room.stats.channels.assets?.sent ?? 0)).toBe(0);
    ann.room.close();
    world.run(100);
    expect(host.stats.assetBytes).toBe(shirt.length);
    second.release();
    const gone = outcome(cy.room.fetch(hash));
    world.run(5200);
    expect([host.stats.assetBytes, await gone]).toEqual([0, 'missing-asset']);
  });

  it('are offered again after a reconnection', async () => {
    const world = createWorld();
    const ann = world.join(world.addHost());
    const { hash } = ann.room.share(picture(1000));
    world.run(200);
    const other = world.addHost();
    ann.connect(other);
    const fetched = world.join(other).room.fetch(hash);
    world.run(400);
    expect(await fetched).toEqual(picture(1000));
  });

  it.each([
    [{ assetBytes: 100 }, [100, 101]],
    [{ assetsPerPlayer: 1 }, [10, 11]],
    [{ assetBytesPerPlayer: 100 }, [100, 1]],
    [{ assetBytesPerRoom: 100 }, [100, 1]],
    [{ assetBytesPerHost: 100 }, [100, 1]],
  ])('are held to %o', async (limits, sizes) => {
    const world = createWorld();
    const { room } = world.join(world.addHost({ limits }));
    const outcomes = sizes.map((size) => outcome(room.share(picture(size)).ready));
    world.run(300);
    expect(await Promise.all(outcomes)).toEqual(['fine', 'over-quota']);
  });

  it('are refused when the bytes do not have their hash', async () => {
    const world = createWorld();
    const host = world.addHost();
    const ann = world.join(host);
    const { deliver } = ann.up;
    ann.up.deliver = (packet: Uint8Array) => deliver(packet.length > 800 ? packet.fill(7, 500, 510) : packet);
    const result = outcome(ann.room.share(picture(900)).ready);
    world.run(300);
    expect([await result, host.stats.assetBytes]).toEqual(['wrong-hash', 0]);
  });
});
