import { type AnimationClip, type Interpolant, type KeyframeTrack, type Object3D, PropertyBinding } from 'three';
import { describe } from '../base/index.js';

const PROPERTIES = ['position', 'quaternion', 'scale'] as const;

/** A keyframe track that moves a node. */
export interface NodeTrack {
  readonly node: Object3D;
  readonly property: (typeof PROPERTIES)[number];
  readonly times: Float32Array;
  /** The value at a time, in a buffer that the next call reuses. */
  valueAt(seconds: number): ArrayLike<number>;
}

/** The tracks of `clip` that move nodes, bound as an `AnimationMixer` on `root` binds them. Throws on damaged keys. */
export function bindTracks(root: Object3D, clip: AnimationClip): NodeTrack[] {
  return clip.tracks.flatMap((track) => {
    const { nodeName, propertyName } = PropertyBinding.parseTrackName(track.name);
    const property = PROPERTIES.find((name) => name === propertyName);
    const node = PropertyBinding.findNode(root, nodeName) as Object3D | null;
    if (!property || !node) return [];
    const { times, values } = track;
    const inOrder = times.every((time, key) => Number.isFinite(time) && (key === 0 || time >= times[key - 1]!));
    const whole = track.getValueSize() % (property === 'quaternion' ? 4 : 3) === 0;
    if (!inOrder || !whole || !values.every(Number.isFinite)) {
      throw new Error(`clip ${describe(clip.name)} has damaged keys for the ${property} of ${describe(node.name)}`);
    }
    const interpolant = (track as KeyframeTrack & { createInterpolant(): Interpolant }).createInterpolant();
    return [{ node, property, times, valueAt: (seconds) => interpolant.evaluate(seconds) }];
  });
}
