// A file's scene as a game would publish it, so that the live figures count what `posewire bench` does.
import type { Motion, MotionClip } from 'posewire/motion';
import { AnimationClip, type KeyframeTrack, type Object3D, PropertyBinding, type SkinnedMesh } from 'three';
import type { Clip } from './subject.js';

/** Whether a track's value ever differs from its first. */
function moves(track: KeyframeTrack): boolean {
  const size = track.getValueSize();
  return track.values.some((value, index) => Math.abs(value - track.values[index % size]!) > 1e-4);
}

/**
 * Takes markers, cameras, lights and moving props out of a motion's scene, and marks its bones for `skeletonNodes`.
 * `fit` leaves a clip only the tracks of what remains.
 */
export function trimModel({ scene, bones, clips }: Motion): { model: Object3D; fit(clip: MotionClip): Clip } {
  const nodeOf = ({ name }: KeyframeTrack): unknown =>
    PropertyBinding.findNode(scene, PropertyBinding.parseTrackName(name).nodeName);
  const moving = new Set(clips.flatMap(({ animation }) => animation.tracks.filter(moves).map(nodeOf)));
  for (const bone of bones) bone.userData.isJoint = true;

  /** Returns whether anything of the branch is left. */
  const trim = (node: Object3D, aboveMoves: boolean): boolean => {
    const { isMesh, isSkinnedMesh, morphTargetInfluences } = node as SkinnedMesh;
    const isBone = node.userData.isJoint || 'isBone' in node;
    const isProp =
      !isBone && (aboveMoves || (moving.has(node) && !node.getObjectByProperty('isBone', true) && !holdsJoint(node)));
    node.remove(...node.children.filter((child) => !trim(child, isProp)));
    // A track finds a nameless node by its id, which a copy does not keep.
    if (isBone || moving.has(node)) node.name ||= node.uuid;
    // A skinned mesh's bounds are those of its first pose, and motion travels far from them.
    Object.assign(node, { castShadow: true, frustumCulled: false });
    if (isMesh) ignoreBlackVertices(node as SkinnedMesh);
    return Boolean(isBone || isSkinnedMesh || morphTargetInfluences || (isMesh && !isProp) || node.children.length);
  };
  trim(scene, false);

  const fit = ({ animation, sample }: MotionClip): Clip => {
    const tracks = animation.tracks.filter(nodeOf);
    return { animation: new AnimationClip(animation.name, animation.duration, tracks), sample };
  };
  return { model: scene, fit };
}

function holdsJoint(node: Object3D): boolean {
  return node.userData.isJoint || node.children.some(holdsJoint);
}

/** Game engines keep masks in vertex colours, and export an unused one as all black. */
function ignoreBlackVertices({ geometry, material }: SkinnedMesh): void {
  if (!geometry.getAttribute('color')?.array.every((value) => value === 0)) return;
  for (const each of [material].flat()) each.vertexColors = false;
}
