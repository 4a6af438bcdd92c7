import { Group, Scene } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';
import { importVersions } from './release.js';

const { released, today } = await importVersions('posewire');

test.each([
  ['today', 'released', today, released],
  ['released', 'today', released, today],
])('a figure with a rotor, stamped by its game, goes from %s to %s', (_from, _to, sending, showing) => {
  const whole = createFigure();
  hang(named(whole, 'Spine'), createStick('', 0.5), 'Rotor');
  const [source, shown] = [clone(whole), clone(whole)];
  new Scene().add(new Group().add(shown));
  let nowMs = 0;
  const errors: unknown[] = [];
  const watcher = showing.createPoseSync({
    clock: () => nowMs,
    send: (bytes) => sender.receive(bytes),
    spawn: () => shown.parent,
  });
  const sender = sending.createPoseSync({ clock: () => nowMs, send: (bytes) => watcher.receive(bytes), spawn() {} });
  watcher.on('error', (error) => errors.push(error));
  const me = sender.publish(source, { unscaled: ['Head'] });
  if (sending === today) named(source, 'Head').scale.setScalar(0);
  for (; nowMs < 3000; nowMs += 16) {
    const seconds = Math.min(nowMs / 1000, 2);
    for (const figure of [source, whole]) {
      dance(figure, seconds);
      named(figure, 'Rotor').rotation.z = 120 * seconds;
    }
    sender.capture(nowMs + 77_000);
    watcher.update();
  }
  expect(me.rig.weights.some((name) => name.includes(' spin '))).toBe(sending === today);
  expect(worstVertexError(whole, shown)).toBeLessThanOrEqual(0.001);
  expect(errors).toEqual([]);
});
