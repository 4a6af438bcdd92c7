import { Group, InterpolateDiscrete, type KeyframeTrack, type Object3D, VectorKeyframeTrack } from 'three';
import { describe } from '../base/index.js';
import type { Rig } from '../pose/index.js';
import { MAX_CLIP_FLOATS, type Recording, RecordingError, type Track } from '../recording/index.js';
import { type GlbAnimation, writeGlb } from './glb-writer.js';
import { createNodeNamer } from './node-names.js';
import { ParentResolver } from './parent-resolver.js';
import { checkBoneCount, createFigure, type Figure, figureTracks, listMorphs } from './rig-bones.js';
import { trackKeys } from './track-keys.js';

/**
 * A recording as a GLB file of skeletons and animation, in metres. Clips share a skeleton and stay separate animations.
 * A room becomes one animation with a skeleton for each track, which is scaled to nothing while its avatar is away.
 */
export function toGlb(recording: Recording): Uint8Array<ArrayBuffer> {
  return exportRecording(recording, () => {});
}

/** `toGlb`, with the share of the work that is done. */
export function exportRecording(recording: Recording, onProgress: (share: number) => void): Uint8Array<ArrayBuffer> {
  const tracks = placeTracks(recording);
  const root = new Group();
  const nameNode = createNodeNamer();
  const weightNames = new Map<Object3D, readonly string[]>();
  const addFigure = (rig: Rig, name: string): Figure & { group: Group } => {
    const group = new Group();
    const figure = createFigure(rig, group, nameNode);
    group.name = nameNode(name);
    root.add(group);
    if (figure.weights)
      weightNames.set(
        figure.weights,
        listMorphs(rig).map((morph) => morph.name),
      );
    return { ...figure, group };
  };
  const allFrames = tracks.reduce((sum, track) => sum + track.frameCount, 0);
  let framesDone = 0;
  const moves = (track: Track, figure: Figure, zeroMs: number): KeyframeTrack[] =>
    figureTracks(
      figure,
      trackKeys(track, zeroMs, () => onProgress(++framesDone / allFrames)),
    );

  let animations: GlbAnimation[];
  if (tracks.every(({ rate }) => rate !== undefined)) {
    const figures = new Map<Rig, Figure>();
    animations = tracks.map((track) => {
      if (!figures.has(track.rig)) figures.set(track.rig, addFigure(track.rig, 'Armature'));
      return { name: track.id, tracks: moves(track, figures.get(track.rig)!, track.startMs) };
    });
  } else {
    const all = tracks.flatMap((track) => {
      const figure = addFigure(track.rig, track.id);
      figure.group.userData = { id: track.id, meta: track.metas[0]!.meta };
      return [...moves(track, figure, 0), ...presence(track, figure.group.name, recording.durationMs)];
    });
    animations = [{ name: 'recording', tracks: all }];
  }
  return writeGlb(root, weightNames, animations);
}

/** The tracks in world space. Throws if there are none, or too much to export. */
function placeTracks(recording: Recording): readonly Track[] {
  if (!recording?.tracks) {
    throw new TypeError(`recording must be the result of readRecording(), got ${describe(recording)}`);
  }
  if (recording.tracks.length === 0) throw new RecordingError('empty', 'the recording holds no pose');
  const parents = new ParentResolver(recording);
  const tracks = recording.tracks.map((track) => parents.inWorld(track));
  if (tracks.reduce((sum, { rig, frameCount }) => sum + rig.poseLength * frameCount, 0) > MAX_CLIP_FLOATS) {
    throw new RecordingError('too-large', `an export may hold at most ${MAX_CLIP_FLOATS / 2 ** 18} MiB of poses`);
  }
  checkBoneCount(tracks.map(({ rig }) => rig));
  return tracks;
}

function presence({ startMs, endMs }: Track, name: string, durationMs: number): KeyframeTrack[] {
  const scales = new Map([[0, 0]]).set(Math.fround(startMs / 1000), 1);
  if (endMs < durationMs) scales.set(Math.fround(endMs / 1000), 0);
  if (scales.size === 1 && scales.get(0) === 1) return [];
  const values = [...scales.values()].flatMap((scale) => [scale, scale, scale]);
  return [new VectorKeyframeTrack(`${name}.scale`, [...scales.keys()], values, InterpolateDiscrete)];
}
