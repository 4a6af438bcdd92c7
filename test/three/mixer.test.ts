import { adaptHumanoid } from 'posewire/humanoid';
import { adaptVrm } from 'posewire/vrm';
import {
  AnimationClip,
  AnimationMixer,
  AnimationUtils,
  BooleanKeyframeTrack,
  ColorKeyframeTrack,
  Group,
  InterpolateDiscrete,
  InterpolateSmooth,
  LoopOnce,
  LoopPingPong,
  LoopRepeat,
  NumberKeyframeTrack,
  VectorKeyframeTrack,
} from 'three';
import { describe, expect, it } from 'vitest';
import { loadMannequin } from '../../fixtures/index.js';
import { createGame, FRAME_MS, positionOf } from '../support/three-game.js';
import { createFigure, createStick, hang, named } from '../support/three-models.js';
import { loadVrm } from '../vrm/vrm-file.js';
import { LIMBS, mixerScene, swing } from './mixer-scene.js';

const [walk, run, limp] = [swing(1, 1.1), swing(2, 0.7), swing(3, 1.3)];
const wave = swing(4, 0.9, ['Arm', 'Hand']);
const shiver = AnimationUtils.makeClipAdditive(swing(5, 0.8));
const withTrack = (...tracks) => new AnimationClip('more', 1.1, [...walk.tracks, ...tracks]);

/** A figure with a face that has two morph targets. */
function withFace() {
  const figure = createFigure();
  const face = hang(named(figure, 'Head'), createStick('Face', 0.1), 'Face');
  const { position } = face.geometry.attributes;
  face.geometry.morphAttributes.position = [position.clone().setX(0, 0.05), position.clone().setY(1, 0.12)];
  face.updateMorphTargets();
  return figure;
}

/** With the root on the move every frame is sent, and it takes 3 or 4 bytes. A figure without clips takes over 15. */
function expectFollowed(scene, act = () => {}, mostBytes = 4.3) {
  const { after } = scene;
  scene.after = () => {
    scene.object.position.x += 0.01;
    after();
  };
  scene.run(1500);
  act();
  const { bytes, error } = scene.measure(2500);
  expect(error).toBeLessThanOrEqual(0.001);
  expect(bytes).toBeLessThan(mostBytes);
  expect([...scene.sender.errors, ...scene.watcher.errors]).toEqual([]);
}

describe('a mixer is followed for a few bytes', () => {
  /** Each starts some actions, and may return what to do once their clips have travelled. */
  const cases: Record<string, (scene) => unknown> = {
    'through a cross-fade': ({ play }) => {
      const [from, to] = [play(walk), play(run).setEffectiveWeight(0.01)];
      return () => from.crossFadeTo(to.reset().setEffectiveWeight(1), 1, false);
    },
    'through a cross-fade that warps': ({ play }) => {
      const [from, to] = [play(walk), play(run).setEffectiveWeight(0.01)];
      return () => from.crossFadeTo(to.reset().setEffectiveWeight(1), 0.5, true);
    },
    'with three weighted actions': ({ play }) =>
      [walk, run, limp].forEach((clip, i) => play(clip).setEffectiveWeight(0.3 + 0.4 * i)),
    'with weights that come to less than 1': ({ play }) =>
      [walk, run].forEach((clip) => play(clip).setEffectiveWeight(0.3)),
    'with those, when published in mid-stride': ({ play, mixer }) => {
      [walk, run].forEach((clip) => play(clip).setEffectiveWeight(0.3));
      mixer.update(0.4);
    },
    'with an additive clip': ({ play }) => [play(walk), play(shiver).setEffectiveWeight(0.6)],
    'with an additive clip alone': ({ play }) => play(shiver),
    'with a clip for one arm': ({ play }) => [play(walk), play(wave).setEffectiveWeight(3)],
    "at an action's time scale": ({ play }) => play(walk).setEffectiveTimeScale(1.37),
    "at the mixer's time scale": ({ play, mixer }) => [play(walk), (mixer.timeScale = 0.41)],
    'in reverse': ({ play }) => play(walk).setEffectiveTimeScale(-1),
    'to a halt': ({ play }) => {
      const action = play(walk);
      return () => action.halt(0.5);
    },
    'through a pause': ({ play }) => {
      const action = play(walk);
      return () => (action.paused = true);
    },
    'there and back': ({ play }) => play(run).setLoop(LoopPingPong, Infinity),
    'there and back, in reverse': ({ play }) => play(run).setLoop(LoopPingPong, Infinity).setEffectiveTimeScale(-1),
    'once, to a clamped end': ({ play }) =>
      (play(limp).setLoop(LoopOnce, 1).setEffectiveTimeScale(0.5).clampWhenFinished = true),
    'through three laps, to a clamped end': ({ play }) => (play(run).setLoop(LoopRepeat, 3).clampWhenFinished = true),
    'from a start that waits': ({ play }) => play(walk).startAt(2),
    'through a restart': ({ play }) => {
      const action = play(walk);
      return () => action.reset();
    },
    'when the game sets its time': (scene) => {
      scene.play(walk);
      scene.after = () => scene.mixer.setTime(scene.game.nowMs / 1300);
    },
    'with root motion': ({ play }) =>
      play(
        new AnimationClip('stride', 1.1, [
          ...walk.tracks.slice(0, -1),
          new VectorKeyframeTrack('Hips.position', [0, 1.1], [0, 1, 0, 0, 1, 2]),
        ]),
      ),
    'with a scale track': ({ play }) =>
      play(withTrack(new VectorKeyframeTrack('Arm.scale', [0, 0.5, 1.1], [1, 1, 1, 1.4, 1.2, 0.8, 1, 1, 1]))),
    'with morph tracks': ({ play }) =>
      play(withTrack(new NumberKeyframeTrack('Face.morphTargetInfluences', [0, 0.4, 1.1], [0, 1, 1, 0.2, 0, 1]))),
    'with step keys': ({ play }) =>
      play(
        withTrack(
          new VectorKeyframeTrack(
            'Hand.position',
            [0, 0.31, 0.77],
            [0.5, 0, 0, 0.3, 0, 0, 0.6, 0.1, 0],
            InterpolateDiscrete,
          ),
        ),
      ),
    'with cubic keys': ({ play }) =>
      play(
        withTrack(
          new VectorKeyframeTrack(
            'Hand.position',
            [0, 0.3, 0.8, 1.1],
            [0.5, 0, 0, 0.3, 0, 0, 0.6, 0.1, 0, 0.5, 0, 0],
            InterpolateSmooth,
          ),
        ),
      ),
    'with a track for one angle': ({ play }) =>
      play(new AnimationClip('spin', 2, [new NumberKeyframeTrack('Arm.rotation[y]', [0, 2], [0, 2 * Math.PI])])),
    'with a propeller that turns ten times a second': ({ play }) =>
      play(
        new AnimationClip('propeller', 0.1, [new NumberKeyframeTrack('Hand.rotation[x]', [0, 0.1], [0, 2 * Math.PI])]),
      ),
    'past tracks that move nothing': ({ play }) =>
      play(
        withTrack(
          new ColorKeyframeTrack('Face.material.color', [0, 1], [0, 0, 0, 1, 1, 1]),
          new BooleanKeyframeTrack('Face.visible', [0], [true]),
        ),
      ),
  };
  it.each(Object.keys(cases))('%s', (name) => {
    const scene = mixerScene({ object: withFace() });
    const act = cases[name](scene);
    expectFollowed(scene, typeof act === 'function' ? act : undefined);
  });

  it('where a figure with no mixer takes several times as many', () => {
    const scene = mixerScene({ options: { mixer: undefined } });
    scene.play(walk);
    scene.run(500);
    expect(scene.measure(1000).bytes).toBeGreaterThan(15);
  });

  it('in a blend tree, whose weights and speeds the game sets in every frame', () => {
    const scene = mixerScene();
    const actions = [scene.play(walk), scene.play(run)];
    const { update } = scene.mixer;
    scene.mixer.update = (seconds) => {
      const share = 0.5 + 0.4 * Math.sin(scene.game.nowMs / 700);
      actions.forEach((action, i) =>
        action.setEffectiveWeight(i ? share : 1 - share).setEffectiveTimeScale(0.7 + share),
      );
      return update.call(scene.mixer, seconds);
    };
    expectFollowed(scene, undefined, 10);
  });

  it('with a clip that is added later', () => {
    const scene = mixerScene();
    const first = scene.play(walk);
    scene.run(1000);
    first.crossFadeTo(scene.play(swing(9, 1)), 0.3, false);
    expectFollowed(scene);
  });

  it('in a model of centimetres', () => {
    const scene = mixerScene({ object: createFigure(0.01) });
    scene.play(swing(1, 1.1, LIMBS, { unit: 0.01 }));
    expectFollowed(scene);
  });

  it('in a world of centimetres', () => {
    const figure = createFigure();
    figure.scale.setScalar(100);
    const scene = mixerScene({ object: figure, syncOptions: { metresPerUnit: 0.01 } });
    scene.play(walk);
    expectFollowed(scene);
  });

  it('with a head that is shrunk on this screen', () => {
    const scene = mixerScene({ options: { unscaled: ['Head'] } });
    scene.play(withTrack(new VectorKeyframeTrack('Head.scale', [0, 1], [1, 1, 1, 2, 2, 2])));
    scene.after = () => named(scene.object, 'Head').scale.setScalar(0);
    expectFollowed(scene);
  });

  it('on a humanoid, through a cross-fade and under an additive clip', async () => {
    const { scene: model, animations } = await loadMannequin();
    const scene = mixerScene({ object: adaptHumanoid(model) });
    const [from, to] = ['walk', 'run'].map((name) => scene.play(AnimationClip.findByName(animations, name)));
    to.setEffectiveWeight(0.01);
    scene.play(AnimationUtils.makeClipAdditive(swing(5, 0.8, ['spine', 'head']))).setEffectiveWeight(0.5);
    expectFollowed(scene, () => from.crossFadeTo(to.reset().setEffectiveWeight(1), 0.3, false));
  });

  it('after setObject has replaced the model and its mixer', () => {
    const scene = mixerScene();
    scene.play(walk);
    scene.run(1000);
    const next = withFace();
    const mixer = new AnimationMixer(next);
    mixer.clipAction(run).play();
    scene.publish().setObject(next, { mixer });
    scene.after = () => [mixer.update(FRAME_MS / 1000), (next.position.x += 0.01)];
    expectFollowed(scene);
  });

  it('with a mask', () => {
    const scene = mixerScene({ options: { mask: ['Leg'] } });
    scene.play(walk);
    expectFollowed(scene);
  });

  it('from below the published object', () => {
    const figure = createFigure();
    const scene = mixerScene({ object: new Group().add(figure), root: figure });
    scene.play(walk);
    expectFollowed(scene);
  });

  it('from above it, where it also moves other things', () => {
    const [figure, door] = [createFigure(), hang(undefined, new Group(), 'Door')];
    const scene = mixerScene({ object: figure, root: new Group().add(figure, door) });
    scene.play(walk);
    scene.play(swing(7, 1, ['Door']));
    expectFollowed(scene);
  });

  it('after the rig has been renewed', () => {
    const scene = mixerScene();
    scene.play(walk);
    scene.run(1000);
    const { rig } = scene.publish();
    named(scene.object, 'Hand').add(createStick('Sword', 1));
    expectFollowed(scene);
    expect(scene.publish().rig).not.toBe(rig);
  });

  it.each(['0', '1'])('on a VRM %s, with the tracks that a .vrma file gives', async (version) => {
    const vrm = await loadVrm({ version });
    const scene = mixerScene({ object: adaptVrm(vrm) });
    const bones = ['spine', 'head', 'leftUpperArm', 'leftLowerLeg'].map(
      (name) => vrm.humanoid.getNormalizedBoneNode(name).name,
    );
    const clip = swing(1, 1.1, bones);
    clip.tracks.push(
      new NumberKeyframeTrack(vrm.expressionManager.getExpressionTrackName('happy'), [0, 0.5, 1.1], [0, 1, 0]),
    );
    scene.play(clip);
    scene.after = () => vrm.update(FRAME_MS / 1000);
    expectFollowed(scene);
  });
});

describe('on the other screen', () => {
  /** Runs the scene, and gives the furthest that the shown hand or foot was from where it had been at that moment. */
  function worstShown(scene, ms: number) {
    const past = new Map<number, ReturnType<typeof positionOf>[]>();
    const places = (object) => ['Hand', 'Foot'].map((name) => positionOf(named(object, name)));
    let [worst, compared] = [0, 0];
    scene.run(ms, () => {
      past.set(Math.round(scene.game.nowMs / FRAME_MS), places(scene.object));
      const then = scene.watcher.shown && past.get(Math.round(scene.watcher.avatar.timeMs / FRAME_MS));
      if (!then) return;
      compared++;
      worst = Math.max(worst, ...places(scene.watcher.shown).map((place, i) => place.distanceTo(then[i])));
    });
    expect(compared).toBeGreaterThan(ms / FRAME_MS / 2);
    return worst;
  }

  it('a clip plays on between packets that are a second apart', () => {
    const scene = mixerScene({ shown: createFigure() });
    scene.play(walk);
    scene.run(2000);
    const { sentBytes } = scene.sender;
    expect(worstShown(scene, 4000)).toBeLessThan(0.0015);
    expect((scene.sender.sentBytes - sentBytes) / 4).toBeLessThan(40);
  });

  it('nothing stalls or flashes when a clip is first played', () => {
    const scene = mixerScene({ shown: createFigure() });
    const first = scene.play(walk);
    scene.run(1500);
    first.crossFadeTo(scene.play(limp), 0.3, false);
    expect(worstShown(scene, 2000)).toBeLessThan(0.02);
  });
});

describe('what cannot be used', () => {
  it('is refused in words: another thing than a mixer, and a mixer with the delta codec', () => {
    const { sync } = createGame().join();
    const figure = createFigure();
    expect(() => sync.publish(figure, { mixer: walk })).toThrow(/mixer must be an AnimationMixer/);
    const options = { mixer: new AnimationMixer(figure), codec: 'delta' };
    expect(() => sync.publish(figure, options)).toThrow(/mixer needs the 'predictive' codec/);
  });

  it('is reported once if it is a clip past the limits, and its poses still arrive', () => {
    const scene = mixerScene();
    scene.play(swing(1, 4000)).setEffectiveTimeScale(3000);
    scene.run(500);
    const { bytes, error } = scene.measure(1000);
    expect([bytes > 10, error <= 0.001]).toEqual([true, true]);
    expect(scene.sender.errors.map(({ code }) => code)).toEqual(['unsendable-clip']);
    expect(scene.sender.errors[0].message).toContain('"swing1"');
  });
});

describe('baking', () => {
  it("leaves the game's objects as they were, to the bit", () => {
    const scene = mixerScene({ object: withFace() });
    scene.play(withTrack(new NumberKeyframeTrack('Face.morphTargetInfluences', [0, 1], [0, 1, 1, 0])));
    scene.play(shiver);
    const state = () => {
      const values = [];
      scene.object.traverse((node) =>
        values.push(
          ...node.position,
          ...node.quaternion,
          ...node.rotation,
          ...node.scale,
          ...(node.morphTargetInfluences ?? []),
        ),
      );
      return values;
    };
    let before;
    scene.after = () => {
      named(scene.object, 'Head').rotation.y = 4;
      before = state();
    };
    scene.run(300, () => expect(state()).toEqual(before));
  });

  it('gives two players one clip, wherever they are and whenever they publish', () => {
    const hashes = [0, 0.37].map((seconds) => {
      const [figure, seen] = [createFigure(), new Set()];
      const mixer = new AnimationMixer(figure);
      for (const clip of [walk, shiver]) mixer.clipAction(clip).play();
      mixer.update(seconds);
      figure.position.set(900 * seconds, 0, 0);
      figure.rotation.y = seconds;
      const game = createGame();
      const { sync } = game.join();
      const { publish } = sync.room;
      let source;
      sync.room.publish = (rig, options) => ((source = options.mix), publish(rig, options));
      sync.publish(figure, { mixer });
      game.run(300, () => mixer.update(0.01));
      for (const { clip } of source.read().entries) seen.add(clip.hash);
      return seen;
    });
    expect(hashes[0].size).toBe(2);
    expect(hashes[1]).toEqual(hashes[0]);
  });
});
