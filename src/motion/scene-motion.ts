import { AnimationClip, Group, type Object3D, Vector3 } from 'three';
import { describe } from '../base/index.js';
import type { Pose } from '../pose/index.js';
import { sampleEvenly } from '../recording/index.js';
import { findBones, noteLeftOut } from './bone-finder.js';
import { findLeadingRestPose } from './leading-rest-pose.js';
import { MorphWeights } from './morph-weights.js';
import type { Motion, MotionClip, MotionOptions, ParsedFile } from './motion.js';
import { bindTracks, changes, type ClipTracks, type NodeTrack, withEarlySteps } from './node-tracks.js';
import { SceneSkeleton } from './scene-skeleton.js';
import { inferUnits } from './units.js';
import { AXES, inferUp } from './up-axis.js';

/** How many poses of a file are looked at to find which way is up. */
const GLANCES = 48;

/** The motion in a parsed BVH, FBX or glTF file. */
export function sceneMotion(file: ParsedFile, options: MotionOptions): Omit<Motion, 'format'> {
  const { root, animations } = file;
  const bound = animations.map((animation) => bindTracks(root, animation));
  const moves = bound.flatMap((tracks) => tracks.moves);
  const weights = new MorphWeights(bound.flatMap((tracks) => tracks.morphs));
  const bones = findBones(root, moves);
  // A rig needs a bone, so a mesh that only morphs is its own.
  if (bones.length === 0) bones.push(...weights.meshes.keys());
  if (bones.length === 0) throw new Error(['it has no skeleton and no animation of one', ...file.notes].join('; '));
  checkNamesakes(bones, moves);

  const { metresPerUnit } = options;
  const units = metresPerUnit === undefined ? inferUnits(bones, file.stated) : { metresPerUnit, reason: 'as given' };
  const scene = new Group().add(root);
  const createSkeleton = (): SceneSkeleton => new SceneSkeleton(scene, bones, moves, weights, units.metresPerUnit);
  let skeleton = createSkeleton();
  const notes = [...file.notes, ...weights.notes, ...noteLeftOut(moves.filter((track) => !skeleton.isMovedBy(track)))];
  const up = options.up ?? inferUp(skeleton.rig, glance(skeleton, animations, bound), file.stated !== undefined);
  if (up !== 'y') {
    scene.quaternion.setFromUnitVectors(new Vector3(...AXES[up]), new Vector3(...AXES.y));
    skeleton = createSkeleton();
    if (!options.up) notes.push(`its skeleton stands along ${up.toUpperCase()}, so it was turned to have Y up`);
  }

  const clips = animations.flatMap((animation, index) => {
    const tracks = {
      moves: bound[index]!.moves.filter((track) => skeleton.isMovedBy(track)),
      morphs: bound[index]!.morphs.filter(({ node }) => weights.meshes.has(node)),
    };
    if (tracks.moves.length + tracks.morphs.length > 0) {
      return [createClip(skeleton, animation, tracks, findStart(animation, tracks, options.skipSeconds, notes))];
    }
    if (animation.tracks.length > 0) notes.push(`clip ${describe(animation.name)} moves no bone, and was left out`);
    return [];
  });
  scene.scale.setScalar(units.metresPerUnit);
  scene.updateMatrixWorld(true);
  return { rig: skeleton.rig, scene, bones: skeleton.nodes, clips, units, notes };
}

/** three binds a track to the first node of its name, which would leave a namesake still and move the wrong bone. */
function checkNamesakes(bones: readonly Object3D[], tracks: readonly NodeTrack[]): void {
  const animated = new Map(tracks.map(({ node }) => [node.name, node]));
  const namesake = bones.find(
    (bone) =>
      bone.name !== '' && (animated.get(bone.name) ?? bone) !== bone && bones.includes(animated.get(bone.name)!),
  );
  if (!namesake) return;
  throw new Error(`several bones are called ${describe(namesake.name)}, so their motion cannot be told apart`);
}

/** A few poses, spread over all the clips. */
function glance(skeleton: SceneSkeleton, animations: readonly AnimationClip[], bound: readonly ClipTracks[]): Pose[] {
  const each = Math.ceil(GLANCES / animations.length);
  return animations.flatMap(({ duration }, index) =>
    Array.from({ length: each }, (_, at) => skeleton.poseAt(bound[index]!, (duration * (at + 0.5)) / each)),
  );
}

/** The time that a clip is played from. What that drops goes into `notes`. */
function findStart(clip: AnimationClip, tracks: ClipTracks, skipSeconds: number | undefined, notes: string[]): number {
  const lead = skipSeconds === undefined ? findLeadingRestPose(tracks.moves) : undefined;
  if (lead) {
    const dropped = lead.frames === 1 ? 'first frame was' : `first ${lead.frames} frames were`;
    notes.push(`clip ${describe(clip.name)} starts with a leap from the rest pose, so its ${dropped} dropped`);
  }
  const firstKey = [...tracks.moves, ...tracks.morphs].reduce(
    (least, { times }) => Math.min(least, times[0]!),
    Infinity,
  );
  const start = lead?.seconds ?? Math.max(firstKey, 0) + (skipSeconds ?? 0);
  if (start > clip.duration) notes.push(skippedWhole(clip.name));
  return Math.min(start, clip.duration);
}

function createClip(skeleton: SceneSkeleton, whole: AnimationClip, tracks: ClipTracks, start: number): MotionClip {
  const { rig } = skeleton;
  const { name } = whole;
  const durationSeconds = whole.duration - start;
  whole.tracks = whole.tracks.map(withEarlySteps);
  return {
    name,
    rig,
    durationSeconds,
    moves: [...tracks.moves, ...tracks.morphs].some(changes),
    animation: startAt(whole, start),
    sample: (rate = 30) => {
      const frames = sampleEvenly(rig, durationSeconds, rate, (seconds) => skeleton.poseAt(tracks, start + seconds));
      return { name, rig, rate, frames };
    },
  };
}

/** `clip` from `seconds` on. Earlier keys stay, at negative times, so that curves keep their shape. */
export function startAt(clip: AnimationClip, seconds: number): AnimationClip {
  if (seconds === 0) return clip;
  const tracks = clip.tracks.map((track) => track.clone().shift(-seconds));
  return new AnimationClip(clip.name, clip.duration - seconds, tracks);
}

/** The note for a clip that `skipSeconds` leaves nothing of. */
export function skippedWhole(name: string): string {
  return `clip ${describe(name)} is shorter than what is skipped, so only its last pose is left`;
}
