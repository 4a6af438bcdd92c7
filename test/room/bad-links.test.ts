import { createBroadcastRoom } from 'posewire/room';
import { Group } from 'three';
import { describe, expect, it } from 'vitest';
import { Network } from '../../bench/links/network.js';
import { runNarrowLink, runOutage, runSpike } from '../../bench/links/scenarios.js';
import { measureRate, Trial } from '../../bench/links/trial.js';
import { importVersions } from '../release/release.js';
import { chain, poseAt } from './scene.js';

const hiddenBytes = 65_536;
const GOVERNED = [
  { kind: 'broadcast', side: 'uplink', hiddenBytes },
  { kind: 'relay', side: 'uplink', hiddenBytes },
  { kind: 'relay', side: 'downlink', hiddenBytes },
] as const;

describe.each(GOVERNED)("a $kind room's $side", (setting) => {
  it('at half the stream stays under 1.5 s behind, keeps moving, and is used', () => {
    const { during, after } = runNarrowLink(setting, 0.5, 15_000);
    expect(during.worstAgeMs).toBeLessThan(1500);
    expect(during.frozenShare).toBeLessThan(0.02);
    expect(during.rate).toBeGreaterThan(8);
    expect(after.fullRateAfterMs).toBeLessThan(4500);
  });

  it('is back at full rate at once after an outage', () => {
    const { after } = runOutage(setting, 5000);
    expect(after.fullRateAfterMs).toBeLessThan(500);
    expect(after.medianAgeMs).toBeLessThan(200);
  });

  it('does not take a spike of delay for a narrow link', () => {
    expect(runSpike(setting, 600, 2000).after.fullRateAfterMs).toBeLessThanOrEqual(2000);
  });
});

describe('in a broadcast room', () => {
  it.each([
    ['is too slow', 0.6, 0],
    ['is just enough, and has an outage', 1.2, 8000],
  ])('a player whose downlink %s costs the others nothing', (_, share, outageMs) => {
    const trial = new Trial('broadcast');
    const [slow, good, sender] = Array.from({ length: 6 }, () => trial.join(1));
    trial.run(3000);
    const usual = measureRate(trial.network, [good!.down], () => trial.run(4000));
    slow!.down.link.configure({ bytesPerSecond: share * usual });
    slow!.down.setOutage(outageMs > 0);
    trial.run(outageMs);
    slow!.down.setOutage(false);
    // Long enough for the server's backlog to fill, so that it drops packets.
    for (let period = 0; period < 4; period++) {
      const watch = () => expect(trial.watch(8000, sender!.ids, good!)[0]!.rate).toBeGreaterThan(28.5);
      expect(measureRate(trial.network, [good!.down], watch) / usual).toBeLessThan(1.25);
    }
  });

  it('a sender slows down for its only viewer, and stops when a better one comes', () => {
    const trial = new Trial('broadcast');
    const [sender, slow] = [trial.join(3), trial.join(0, { down: { bytesPerSecond: 3000 } })];
    trial.run(8000);
    expect(trial.watch(4000, sender.ids, slow)[0]!.worstAgeMs).toBeLessThan(1500);
    expect(sender.sync.room.stats.flow).toEqual({ up: 'link', down: undefined, lossy: undefined });
    const good = trial.join(0);
    trial.run(8000);
    expect(trial.watch(4000, sender.ids, good)[0]!.rate).toBeGreaterThan(28.5);
    expect(sender.sync.room.stats.flow!.up).toBeUndefined();
  });

  it('every sender with a slow uplink finds it, when all have one', () => {
    const trial = new Trial('broadcast');
    const players = Array.from({ length: 4 }, () => trial.join(1, { up: { bytesPerSecond: 1100, hiddenBytes } }));
    trial.run(10_000);
    const ages = players.map((player, index) => trial.watch(4000, player.ids, players.at(index - 1)!)[0]!.worstAgeMs);
    expect(Math.max(...ages)).toBeLessThan(1500);
  });

  it('a longer route is put up with, and reports of it stop', () => {
    const trial = new Trial('broadcast');
    const [sender, viewer] = [trial.join(1), trial.join(0)];
    trial.run(3000);
    sender.up.link.configure({ latencyMs: 320 });
    trial.run(8000);
    const { packets } = viewer.up;
    expect(trial.watch(4000, sender.ids, viewer)[0]!.rate).toBeGreaterThan(29);
    expect(viewer.up.packets).toBe(packets);
  });

  it('a channel that keeps only the last value needs no option', () => {
    const latest: (Uint8Array | undefined)[] = [];
    const rooms = [0, 1].map((index) =>
      createBroadcastRoom({ send: (bytes) => void (latest[index] = bytes), random: () => (index + 1) / 3 }),
    );
    const rigs = [chain(8, 'a'), chain(8, 'b')];
    const publications = rooms.map((room, index) => room.publish(rigs[index]!));
    const arrivals = [0];
    rooms[0]!.on('pose', ({ local }) => local || arrivals.push(nowMs));
    let nowMs = 0;
    for (let frame = 0; frame < 30 * 60; frame++) {
      nowMs = (1000 * frame) / 60;
      rooms.forEach((room, index) => {
        if (publications[index]!.isDue(nowMs)) publications[index]!.send(poseAt(rigs[index]!, nowMs / 1000), nowMs);
        room.update(nowMs);
      });
      if (frame % 7 === 0) latest.splice(0).forEach((bytes, index) => bytes && rooms[1 - index]!.receive(bytes, nowMs));
    }
    const gaps = [...arrivals.slice(1), nowMs].map((atMs, index) => atMs - arrivals[index]!);
    expect(gaps[0]).toBeLessThan(3000);
    expect(Math.max(...gaps.slice(1))).toBeLessThan(1500);
  });
});

describe('on a relay', () => {
  it("a player's slow uplink does not thin what they are sent", () => {
    const trial = new Trial('relay');
    const [slow, other] = [trial.join(3, { up: { bytesPerSecond: 2500, hiddenBytes } }), trial.join(3)];
    trial.run(6000);
    expect(trial.watch(12_000, other.ids, slow)[0]!.rate).toBeGreaterThan(28);
    expect(slow.sync.room.stats.flow!.down).toBeUndefined();
  });

  it('a link of 600 B/s is not overrun, and its player is told why', () => {
    const trial = new Trial('relay');
    const [sender, viewer] = [trial.join(1), trial.join(0)];
    trial.run(3000);
    sender.up.link.configure({ bytesPerSecond: 600 });
    trial.run(10_000);
    expect(trial.watch(10_000, sender.ids, viewer)[0]!.worstAgeMs).toBeLessThan(1500);
    expect(sender.sync.room.stats.flow!.up).toBe('link');
  });

  it('a page that drops to 10 frames a second on a perfect link loses no poses', () => {
    const trial = new Trial('relay');
    const [sender, page] = [trial.join(12), trial.join(0)];
    trial.run(3000);
    // A busy page hears its socket only between frames.
    const [pump, tick] = [page.down.pump.bind(page.down), page.tick];
    let frame = 0;
    page.down.pump = () => void (++frame % 6 === 0 && pump());
    page.tick = () => void (frame % 6 === 0 && tick());
    expect(trial.watch(10_000, sender.ids, page)[0]!.rate).toBeGreaterThan(29.5);
  });

  it('avatars that together pass the limit on poses all slow down alike', () => {
    const network = new Network('relay', { limits: { posesPerSecond: 300 } });
    const [sender, viewer] = [network.join(), network.join()];
    const objects = Array.from({ length: 20 }, () => new Group());
    const counts = new Map(objects.map((object) => [sender.sync.publish(object, { rate: 60 }).id, 0]));
    const move = (seconds) => objects.forEach(({ position }) => (position.x += seconds));
    network.run(4000, move);
    viewer.sync.room.on('pose', ({ id }) => counts.set(id, counts.get(id)! + 1));
    network.run(4000, move);
    expect(Math.min(...counts.values()) / 4).toBeGreaterThan(13);
    expect(Math.max(...counts.values()) / 4).toBeLessThan(15.5);
    expect([sender.errors, sender.sync.room.stats.flow!.up]).toEqual([['rate-limited'], 'limit']);
    expect(network.hosts[0]!.stats.refused).toEqual({});
  });

  it('a released page, which does not pace itself, is still held to that limit', async () => {
    const { released } = await importVersions('posewire', 'posewire/room');
    const network = new Network('relay', { limits: { posesPerSecond: 10 } });
    const sender = network.join({ version: released });
    const { object } = sender.sync.publish(new Group());
    network.run(5000, (seconds) => (object.position.x += seconds));
    expect(sender.errors).toEqual(['rate-limited']);
    expect(network.hosts[0]!.stats.poses.received).toBeLessThanOrEqual(70);
  });

  it.each([1, 2, 3, 4, 5])('an avatar on tier %i moves evenly, and is soon prompt again on tier 0', (tier) => {
    let priority = 2 ** -tier;
    const network = new Network('relay', { priority: () => priority });
    const [sender, viewer] = [network.join(), network.join({ make: () => new Group() })];
    const object = new Group();
    const { id } = sender.sync.publish(object);
    const move = (seconds) => (object.position.x += seconds);
    const places: number[] = [];
    network.run(8000, move);
    network.run(6000, move, () => places.push(viewer.shown(id)!.position.x));
    const speeds = places.slice(1).map((x, frame) => 60 * (x - places[frame]!));
    expect(Math.max(...speeds.map((speed) => Math.abs(speed - 1)))).toBeLessThan(0.2);
    priority = 1;
    network.run(12_000, move);
    expect(object.position.x - viewer.shown(id)!.position.x).toBeLessThan(0.3);
  });

  it('a viewer is told when its budget thins the others', () => {
    const trial = new Trial('relay');
    const [, viewer] = [trial.join(6), trial.join(0, { down: { bytesPerSecond: 4000 } })];
    trial.run(8000);
    expect(viewer.sync.room.stats.flow!.down).toBe('link');
    viewer.down.link.configure({ bytesPerSecond: Infinity });
    trial.run(8000);
    expect(viewer.sync.room.stats.flow!.down).toBeUndefined();
  });
});
