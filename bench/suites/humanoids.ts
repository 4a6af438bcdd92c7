import { adaptHumanoid } from 'posewire/humanoid';
import { AnimationMixer, type Object3D, Vector3 } from 'three';
import { type Side, SIDES } from '../../src/humanoid/standard-bones.js';
import { type Actor, loadCast } from '../humanoid/cast.js';
import { type Angles, anglesBetween, type Figure, lengthsOf, stretchOf, watchSoles } from '../humanoid/likeness.js';
import { showSentFrames } from '../plugin/sent-frames.js';
import { worstVertexError } from '../plugin/vertex-error.js';
import type { Suite, Target } from '../suite.js';

const POSES_A_CLIP = 24;
const PRICED_FRAMES = 90;
/** A foot is flat on the floor when its ankle and toes are this near the heights at which the file's own pose has them. */
const FLAT_METRES = 0.03;

/** Sends `source` playing each of an actor's clips to `shown`, and calls `look` when a pose has arrived. */
function perform(actor: Actor, source: Figure, shown: Object3D, look: () => void): void {
  const { sender, step } = showSentFrames(adaptHumanoid(shown));
  sender.publish(adaptHumanoid(source.model));
  for (const clip of actor.clips) {
    const mixer = new AnimationMixer(source.model);
    mixer.clipAction(clip).play();
    for (let pose = 0; pose < POSES_A_CLIP; pose++) {
      mixer.setTime((clip.duration * pose) / POSES_A_CLIP);
      // A new rig takes a round trip.
      for (let wait = 0; wait < 6; wait++) step();
      for (const model of [source.model, shown]) model.updateMatrixWorld(true);
      look();
    }
    mixer.stopAllAction();
  }
}

/** Returns the test of whether a figure's lower foot is flat on the floor. One that does not start there never is. */
function watchStanding(figure: Figure): () => boolean {
  const heights = (side: Side): number[] =>
    ([`${side}Foot`, `${side}Toes`] as const).map((bone) => figure.bones.get(bone)?.matrixWorld.elements[13] ?? 0);
  const flat = heights('left');
  const rises = (side: Side): number[] => heights(side).map((height, at) => height - flat[at]!);
  const soles = watchSoles(figure);
  const isOnFloor = (): boolean => Math.abs(soles()) < FLAT_METRES;
  const startsThere = isOnFloor();
  return () =>
    startsThere &&
    isOnFloor() &&
    Math.min(...SIDES.flatMap(rises)) > -FLAT_METRES &&
    SIDES.some((side) => Math.max(...rises(side)) < FLAT_METRES);
}

function measurePair(actor: Actor, other: Actor): Record<string, number> {
  const [source, shown] = [actor.create(), other.create()];
  const [lengths, soles, isStanding] = [lengthsOf(shown), watchSoles(shown), watchStanding(source)];
  const looks: (Angles & { stretch: number; floor: number })[] = [];
  perform(actor, source, shown.model, () => {
    const floor = isStanding() ? Math.abs(soles()) : -Infinity;
    looks.push({ ...anglesBetween(source, shown), stretch: stretchOf(shown, lengths), floor });
  });
  const worst = (key: keyof (typeof looks)[0]): number => Math.max(...looks.map((look) => look[key]));
  return {
    'limbs, °': worst('limbs'),
    'fingers, °': worst('fingers'),
    'palms, °': worst('palms'),
    'ankle to toes, °': worst('feet'),
    'lengths, %': 100 * worst('stretch'),
    'off the floor, cm': 100 * worst('floor'),
  };
}

/** Bytes a frame at 30 Hz, once each clip has played long enough for its rig to have gone. */
function price(actor: Actor, adapt: (model: Object3D) => Object3D): number {
  const { model } = actor.create();
  const { sender, step } = showSentFrames(adapt(actor.create().model));
  sender.publish(adapt(model));
  let bytes = 0;
  for (const clip of actor.clips) {
    const mixer = new AnimationMixer(model);
    mixer.clipAction(clip).play();
    for (let frame = -PRICED_FRAMES; frame < PRICED_FRAMES; frame++) {
      mixer.update(1 / 30);
      bytes += step().bytes * Number(frame >= 0);
    }
    mixer.stopAllAction();
  }
  return bytes / PRICED_FRAMES / actor.clips.length;
}

function measureItself(actor: Actor): Record<string, number> {
  const [source, shown] = [actor.create(), actor.create()];
  const [here, there] = [new Vector3(), new Vector3()];
  let worst = 0;
  perform(actor, source, shown.model, () => {
    const gaps = [...source.bones].map(([bone, node]) =>
      node.getWorldPosition(here).distanceTo(shown.bones.get(bone)!.getWorldPosition(there)),
    );
    worst = Math.max(worst, ...gaps, actor.hasSkin ? worstVertexError(source.model, shown.model) : 0);
  });
  const bytes = { 'B a frame': price(actor, adaptHumanoid), 'without the adapter': price(actor, (model) => model) };
  return { 'worst vertex or joint, mm': 1000 * worst, ...bytes };
}

export const suite: Suite = {
  about: 'how well each humanoid shows every other through adaptHumanoid',
  async run({ motionDir, progress }) {
    const cast = await loadCast(motionDir, progress);
    const performers = cast.filter(({ clips }) => clips.length > 0);
    const pairs = performers.flatMap((actor) => {
      progress(actor.name);
      const others = cast.filter((other) => other !== actor && other.hasSkin);
      return others.map((other) => ({
        names: { motion: actor.name, on: other.name },
        figures: measurePair(actor, other),
      }));
    });
    const selves = performers.map((actor) => ({ names: { model: actor.name }, figures: measureItself(actor) }));

    const rowsOf = (results: typeof pairs | typeof selves): Record<string, string | number>[] =>
      results.map(({ names, figures }) => ({
        ...names,
        ...Object.fromEntries(
          Object.entries(figures).map(([key, value]) => [key, Number.isFinite(value) ? value : '–']),
        ),
      }));
    const target = (results: typeof pairs | typeof selves, column: string, limit: number): Target => {
      const measured = Math.max(...results.map(({ figures }) => figures[column]!));
      const [name, unit] = column.split(', ') as [string, string];
      return { name, unit, measured: Number.isFinite(measured) ? measured : undefined, rule: '<=', limit };
    };
    const note =
      `The worst of ${POSES_A_CLIP} poses a clip, through the plugin at 1 mm, on each model that has a skin. The floor ` +
      'is judged by the lowest vertex of the feet, while the sender has a foot flat on it. Give a folder of avatars with --motion.';
    return {
      tables: [
        ...(pairs.length > 0 ? [{ title: 'On another model', rows: rowsOf(pairs), note }] : []),
        { title: 'On the same model', rows: rowsOf(selves), note: 'Bytes are all that `send` is given, at 30 Hz.' },
      ],
      targets: [
        ...['limbs, °', 'fingers, °', 'palms, °'].map((column) => target(pairs, column, 12)),
        target(pairs, 'lengths, %', 2),
        target(pairs, 'off the floor, cm', 5),
        target(selves, 'worst vertex or joint, mm', 1),
      ],
    };
  },
};
