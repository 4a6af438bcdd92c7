import {
  AnimationClip,
  AnimationMixer,
  Euler,
  type Object3D,
  Quaternion,
  QuaternionKeyframeTrack,
  VectorKeyframeTrack,
} from 'three';
import { createErrorMeter } from '../../src/pose/index.js';
import { createGame, FRAME_MS } from '../support/three-game.js';
import { createFigure } from '../support/three-models.js';

export const LIMBS = ['Spine', 'Head', 'Arm', 'Hand', 'Leg', 'Foot'];

/** A loop that swings these nodes, and with `bobs` the hips. */
export function swing(seed: number, duration: number, names = LIMBS, { bobs = names === LIMBS, unit = 1 } = {}) {
  const times = Array.from({ length: 13 }, (_, key) => (duration * key) / 12);
  const wave = (key: number, phase: number) => 0.5 * Math.sin((Math.PI * key) / 6 + seed * phase);
  const tracks = names.map((name, i) => {
    const turns = times.map((_, key) =>
      new Quaternion().setFromEuler(new Euler(wave(key, i + 1), wave(key, i + 2.3), wave(key, 3 * i))),
    );
    return new QuaternionKeyframeTrack(
      `${name}.quaternion`,
      times,
      turns.flatMap((turn) => turn.toArray()),
    );
  });
  const places = times.flatMap((_, key) => [0, (1 + 0.1 * wave(key, 1)) / unit, 0]);
  return new AnimationClip(
    `swing${seed}`,
    duration,
    bobs ? [...tracks, new VectorKeyframeTrack('Hips.position', times, places)] : tracks,
  );
}

/** A player with a mixer, and another who watches. `measure` runs the game and says what it cost and how it looked. */
export function mixerScene({
  object = createFigure() as Object3D,
  root = object,
  options = {},
  syncOptions = {},
  shown = undefined,
} = {}) {
  const game = createGame();
  const [sender, watcher] = [game.join(undefined, syncOptions), game.join(shown, { delayMs: 100 })];
  const mixer = new AnimationMixer(root);
  let me;
  const scene = {
    game,
    sender,
    watcher,
    object,
    mixer,
    /** What the game does to the mixer's delta, and to the pose afterwards. */
    pace: 1,
    after: () => {},
    play: (clip: AnimationClip) => mixer.clipAction(clip).play(),
    publish: () => (me ??= sender.publish(object, { mixer, ...options })),
    run(ms: number, each = () => {}) {
      scene.publish();
      game.run(
        ms,
        () => {
          mixer.update((scene.pace * FRAME_MS) / 1000);
          scene.after();
        },
        each,
      );
    },
    /** The mean bytes of the codec's packets, how many there were a second, and the worst error of any, in metres. */
    measure(ms: number) {
      const figures = { bytes: 0, packets: 0, error: 0 };
      const stop = sender.sync.room.on('pose', ({ rig, pose, sent }) => {
        if (!sent?.bytes) return;
        figures.packets++;
        figures.bytes += sent.bytes;
        figures.error = Math.max(figures.error, createErrorMeter(rig).measure(sent.source, pose));
      });
      scene.run(ms);
      stop();
      return { bytes: figures.bytes / figures.packets, perSecond: (1000 * figures.packets) / ms, error: figures.error };
    },
  };
  return scene;
}
