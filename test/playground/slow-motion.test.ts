import { presets } from 'posewire/sim';
import { Vector3 } from 'three';
import { expect, it } from 'vitest';
import { Lane } from '../../demo/compare/lane.js';
import { perform, Puppet } from '../../demo/compare/puppet.js';
import { loadMannequin } from '../../fixtures/index.js';

// In the page's close-up a pixel is about a millimetre.
it.each(['idle', 'walk'])('%s at 1/20 speed moves a fingertip with no step of a millimetre', async (name) => {
  const [source, remote, truth] = await Promise.all([loadMannequin(), loadMannequin(), loadMannequin()]);
  const clip = source.animations.find((animation) => animation.name === name)!;
  const [performer, reference] = [source, truth].map(
    ({ scene }) => new Puppet(scene, (object) => perform(object, clip)),
  );
  const stream = { codec: 'predictive', maxError: 0.001, rate: 30, delivery: 'ordered' } as const;
  const ends = { source: source.scene, remote: remote.scene };
  const onError = (error) => expect.fail(error.message);
  const lane = new Lane({ ...ends, stream, conditions: presets.lan, onSent() {}, onError }, 0);
  const tip = ({ scene }) => scene.getObjectByName('leftMiddleEnd').getWorldPosition(new Vector3());

  const gaps: Vector3[] = [];
  for (let frame = 1; frame <= 600; frame++) {
    performer.poseAt(frame / 60 / 20);
    lane.step((1000 * frame) / 60, false);
    if (frame < 60) continue;
    reference.poseAt(lane.avatar!.timeMs! / 1000 / 20);
    gaps.push(tip(remote).sub(tip(truth)));
  }
  lane.dispose();
  const largestStep = Math.max(...gaps.slice(1).map((gap, index) => gap.distanceTo(gaps[index])));
  expect(largestStep).toBeGreaterThan(0);
  expect(largestStep).toBeLessThan(0.001);
});
