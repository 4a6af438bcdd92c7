import { expect, it, vi } from 'vitest';
import { createWorld, errorBetween, walk } from '../support/hosted-world.js';

const GAP_MS = 32_000 / 30;

it.each([
  ['predictive', 'sender'],
  ['predictive', 'viewer'],
  ['delta', 'viewer'],
])("a slow tier's %s pose that is lost on the %s's link is made up for at once", (codec, lossy) => {
  const world = createWorld();
  const host = world.addHost({ priority: () => 1 / 32 });
  const [sender, viewer] = [world.join(host), world.join(host)];
  const { id } = sender.walk({ codec });
  (lossy === 'sender' ? sender : viewer).addSideLink('lan');
  world.run(1500);
  const poses = viewer.poses.get(id);
  for (const { length } = poses; poses.length === length;) world.run(10);
  const { length } = poses;
  const link = lossy === 'sender' ? sender.sideUp : viewer.sideDown;
  world.run(GAP_MS - 80);
  link.cut = true;
  world.run(130);
  link.cut = false;
  expect(poses.length).toBe(length);
  world.run(600);
  expect(poses.length).toBeGreaterThan(length);
});

it('a loss that is noticed before a slow sender has a newer pose is made up for by that pose', () => {
  const world = createWorld();
  const host = world.addHost({ rate: 1, priority: () => 1 / 8 });
  const [sender, viewer] = [world.join(host), world.join(host)];
  const { id } = sender.walk({ rate: 1 });
  viewer.addSideLink('lan');
  world.run(3000);
  const { deliver } = viewer.sideDown;
  const poses = viewer.poses.get(id);
  const { length } = poses;
  let lost = false;
  // Only a pose makes a packet this large.
  viewer.sideDown.deliver = (packet: Uint8Array) => (lost || packet.length < 60 ? deliver(packet) : (lost = true));
  for (let seconds = 0; !lost && seconds < 10; seconds++) world.run(1000);
  expect([lost, poses.length]).toEqual([true, length]);
  world.run(3000);
  expect(poses.length).toBeGreaterThan(length);
});

it('never gives a wrong delta pose when a change of tier is lost', () => {
  const world = createWorld();
  let priority = 1 / 32;
  const host = world.addHost({ priority: () => priority });
  const viewer = world.join(host);
  viewer.addSideLink('lan');
  world.run(1000);
  const { id } = world.join(host).walk({ codec: 'delta' });
  // The second pose is the first of the slow tier's own.
  while ((viewer.poses.get(id)?.length ?? 0) < 2) world.run(10);
  priority = 1;
  const { deliver } = viewer.sideDown;
  let toLose = 1;
  // Only a pose makes a packet this large.
  viewer.sideDown.deliver = (packet: Uint8Array) => (packet.length < 60 || toLose-- <= 0) && deliver(packet);
  world.run(1500);
  const poses = viewer.poses.get(id);
  const isNear = (frame: Float32Array, pose: Float32Array) =>
    Math.abs(frame[0]! - pose[0]!) < 0.005 && errorBetween(frame, pose) < 0.005;
  expect(poses.length).toBeGreaterThan(20);
  expect(poses.filter(({ pose }) => !walk.frames.some((frame) => isNear(frame, pose))).length).toBe(0);
});

it('a pose of the slowest tier that a backed-up link leaves out is made up for at once', () => {
  const world = createWorld();
  const host = world.addHost({ priority: () => 1 / 32 });
  const [sender, viewer] = [world.join(host), world.join(host)];
  const { id } = sender.walk({});
  world.run(1500);
  const poses = viewer.poses.get(id);
  for (const { length } = poses; poses.length === length;) world.run(10);
  const { length } = poses;
  world.run(GAP_MS - 80);
  const backlog = vi.spyOn(viewer.down, 'bufferedBytes').mockReturnValue(1e6);
  world.run(130);
  backlog.mockRestore();
  expect(poses.length).toBe(length);
  world.run(200);
  expect(poses.length).toBeGreaterThan(length);
});

it('starts a slow tier again from a pose that is newer than any that the receiver holds', () => {
  const world = createWorld();
  let priority = 1;
  const host = world.addHost({ priority: () => priority });
  const [sender, viewer] = [world.join(host), world.join(host)];
  for (let i = 0; i < 32; i++) sender.walk();
  viewer.addSideLink('lan');
  world.run(2000);
  priority = 1 / 32;
  world.run(500);
  viewer.peer.setSideLink(undefined);
  world.run(3000);
  const { stale = 0, 'missing-reference': missing = 0 } = viewer.room.stats.refused;
  // In each tick one avatar of the 32 has its turn, and so its newest pose is one that the receiver has.
  expect(stale).toBeLessThanOrEqual(1);
  expect(missing).toBe(0);
});
