import { createPoseSync } from 'posewire';
import { Object3D, PerspectiveCamera } from 'three';
import { expect, it } from 'vitest';
import { createWorld } from '../support/hosted-world.js';

it('tells a relay where the camera is, and which avatars are in focus', () => {
  const world = createWorld();
  const host = world.addHost();
  const viewer = world.join(host);
  const singer = world.join(host).walk({}, 500);
  const camera = new PerspectiveCamera();
  camera.position.set(1, 2, 3);
  const sync = createPoseSync({ room: viewer.room, clock: viewer.now, camera, spawn: () => new Object3D() });
  sync.on('error', () => {});
  world.run(1000, sync.update);
  sync.setFocus([sync.avatars.get(singer.id)!, 'other:0']);
  world.run(100, sync.update);
  const { clientViewpoint, focus } = viewer.peer.player;
  expect([clientViewpoint, [...focus]]).toEqual([{ x: 1, y: 2, z: 3 }, [singer.id, 'other:0']]);
});
