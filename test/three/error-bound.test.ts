import { AnimationMixer, Bone, BufferAttribute, Group, type Mesh, type Object3D } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, test } from 'vitest';
import { showSentFrames } from '../../bench/plugin/sent-frames.js';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { loadFixture, loadMannequin } from '../../fixtures/index.js';
import { createFigure, createStick, dance, hang, named, skin } from '../support/three-models.js';

/** Publishes `source` while `move` plays, and gives the worst vertex error over the sent frames. */
function play(source: Object3D, shown: Object3D, move = (s: number) => dance(source, s), options: any = {}) {
  const { sender, step } = showSentFrames(shown);
  const me = sender.publish(source, options);
  const rigs = new Set([me.rig]);
  let worst = 0;
  let missed = 0;
  for (let frame = 0; frame < 5; frame++) step();
  for (let frame = 1; frame <= (options.frames ?? 120); frame++) {
    move(frame / 30);
    if (step().arrived) worst = Math.max(worst, worstVertexError(source, shown));
    else missed++;
    rigs.add(me.rig);
  }
  // A pose for a new rig waits for that rig.
  expect(missed).toBeLessThanOrEqual(rigs.size - 1);
  return { worst, me, rigCount: rigs.size };
}

describe('no vertex is more than maxError off at a sent frame', () => {
  test('the mannequin, playing motion capture', async () => {
    const { scene, setPose } = await loadMannequin();
    const { frames } = loadFixture('leaps');
    const { worst } = play(scene, clone(scene), (s) => setPose(frames[Math.round(s * 30) * 5]!), { frames: 25 });
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(worst).toBeGreaterThan(0.0001);
  });

  test('when it is published in the middle of a clip', async () => {
    const { scene, animations } = await loadMannequin();
    const shown = clone(scene);
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(animations.find(({ name }) => name === 'roll')!).play();
    mixer.update(0.6);
    expect(play(scene, shown, () => mixer.update(0.05), { frames: 20 }).worst).toBeLessThanOrEqual(0.001);
  });

  test.each([0.01, 1, 100])('under an armature scaled by %d, with no scales on the wire', (scale) => {
    const source = createFigure(scale);
    const { worst, me } = play(source, clone(source));
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(me.rig.scales).toBe(false);
  });

  test.each([0.0002, 0.01])('with a maxError of %d', (maxError) => {
    const source = createFigure(0.01);
    const { worst } = play(source, clone(source), undefined, { maxError });
    expect(worst).toBeLessThanOrEqual(maxError);
    expect(worst).toBeGreaterThan(maxError / 5);
  });

  test('when only the sender has scaled its model', () => {
    const source = createFigure();
    const shown = clone(source);
    source.scale.setScalar(3);
    expect(play(source, shown).worst).toBeLessThanOrEqual(0.001);
  });

  test('with a mirrored, unevenly scaled part', () => {
    const source = createFigure();
    named(source, 'Arm').scale.set(-1, 2, 0.5);
    expect(play(source, clone(source)).worst).toBeLessThanOrEqual(0.001);
  });

  test('with a rigid mesh that reaches 72 cm from its bone', () => {
    const source = createFigure(100);
    named(source, 'Head').add(createStick('Skull', 0.72, 100));
    const { worst, me } = play(source, clone(source));
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(me.rig.radii[me.rig.names.indexOf('Skull')]).toBeCloseTo(0.72, 2);
  });

  test('with a rigid mesh that is masked, which then counts for its bone', () => {
    const source = createFigure();
    hang(named(source, 'Hand'), createStick('', 1.5), 'Pike', 0, 0.5);
    const { worst, me } = play(source, clone(source), undefined, { mask: ['Pike'] });
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(me.rig.names).not.toContain('Pike');
    expect(me.rig.radii[me.rig.names.indexOf('Hand')]).toBeCloseTo(2, 2);
  });

  test('with a sword attached later', () => {
    const source = createFigure();
    const shown = clone(source);
    const sword = createStick('Sword', 1.5);
    const move = (seconds: number) => {
      dance(source, seconds);
      if (seconds !== 1) return;
      named(source, 'Hand').add(sword);
      named(shown, 'Hand').add(sword.clone());
    };
    const { worst, rigCount } = play(source, shown, move);
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(rigCount).toBe(2);
  });

  test.each([true, false])('with large morph targets (relative: %s)', (relative) => {
    const source = createFigure();
    const body = named<Mesh>(source, 'Body');
    const base = body.geometry.attributes.position!.array as Float32Array;
    body.geometry.morphTargetsRelative = relative;
    body.geometry.morphAttributes.position = [0.5, -0.3].map(
      (size) =>
        new BufferAttribute(
          base.map((value, at) => (relative ? 0 : value) + size * Math.sin(at * size)),
          3,
        ),
    );
    body.updateMorphTargets();
    const move = (seconds: number) => {
      dance(source, seconds);
      body.morphTargetInfluences = [Math.sin(seconds) ** 2, Math.cos(3 * seconds) ** 2];
    };
    expect(play(source, clone(source), move).worst).toBeLessThanOrEqual(0.001);
  });

  test.each([false, true])('with animated scale, down to zero and up to ten (declared: %s)', (scales) => {
    const source = createFigure(0.01);
    const move = (seconds: number) => {
      dance(source, seconds);
      named(source, 'Head').scale.setScalar(Math.max(0, 1 - seconds) + Math.max(0, 5 * (seconds - 2)));
      named(source, 'Leg').scale.y = 1 + 0.3 * Math.sin(5 * seconds);
    };
    const { worst, me, rigCount } = play(source, clone(source), move, { scales });
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(me.rig.scales).toBe(true);
    expect(rigCount).toBeLessThanOrEqual(scales ? 2 : 3);
  });

  test('and float noise in scales changes nothing', () => {
    const source = createFigure(100);
    named(source, 'Leg').scale.set(1, 1.0000018, 1.0000156);
    const move = (seconds: number) => {
      dance(source, seconds);
      named(source, 'Spine').scale.set(1 + 3e-6 * Math.sin(9 * seconds), 0.99999994, 1);
    };
    const { worst, me, rigCount } = play(source, clone(source), move);
    expect(worst).toBeLessThanOrEqual(0.001);
    expect([me.rig.scales, rigCount]).toEqual([false, 1]);
  });

  test('under moving, scaled scene parents at both ends', () => {
    const source = createFigure();
    const shown = clone(source);
    const [here, there] = [new Group().add(source), new Group().add(shown)];
    here.scale.setScalar(2);
    const move = (seconds: number) => {
      dance(source, seconds);
      here.rotation.x = there.position.y = seconds;
      there.rotation.z = -seconds;
      there.scale.setScalar(0.1 + seconds);
    };
    const { worst, rigCount } = play(source, shown, move);
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(rigCount).toBe(1);
  });

  test('with several skeletons over one set of joints, listed child first', () => {
    const source = createFigure();
    skin(source, 'Glove', [named(source, 'Hand'), named(source, 'Arm')], 0.6);
    const { worst, me } = play(source, clone(source));
    expect(worst).toBeLessThanOrEqual(0.001);
    expect(me.rig.names.filter((name) => name === 'Hand')).toHaveLength(1);
  });

  test('for a quadruped with several roots and plain objects between its bones', () => {
    const source = new Group();
    const spine = hang(source, new Bone(), 'Spine', 0, 0.4);
    const bones = [spine, hang(source, new Bone(), 'TailTarget', 0, 0.5, -1)];
    for (const [index, x] of [0.1, -0.1, 0.1, -0.1].entries()) {
      const socket = hang(spine, new Group(), '', x, 0, index < 2 ? 0.3 : -0.3);
      bones.push(hang(socket, new Bone(), 'Leg'), hang(undefined, new Bone(), 'Paw', 0, -0.35));
      bones.at(-2)!.add(bones.at(-1)!);
    }
    skin(source, 'Fur', bones);
    expect(play(source, clone(source)).worst).toBeLessThanOrEqual(0.001);
  });

  test('for a rigid prop with no bones and a part that turns about a pivot', () => {
    const source = createStick('Pole', 3);
    const flag = hang(source, createStick('', 1), 'Flag', 0, 3);
    flag.pivot = flag.position.clone().set(0, 0.5, 0);
    const move = (seconds: number) => {
      dance(source, seconds);
      flag.rotation.z = 3 * seconds;
    };
    expect(play(source, source.clone(), move).worst).toBeLessThanOrEqual(0.001);
  });
});
