import {
  type AnimationClip,
  type Interpolant,
  InterpolateDiscrete,
  type KeyframeTrack,
  type Mesh,
  type Object3D,
  PropertyBinding,
} from 'three';
import { describe } from '../base/index.js';

const PROPERTIES = ['position', 'quaternion', 'scale'] as const;

/** Exporters leave noise of about this size, relative to the value, in keys that are meant to be equal. */
const NOISE = 1e-5;

/** A keyframe track, with the node that it belongs to. */
export interface BoundTrack {
  readonly node: Object3D;
  readonly source: KeyframeTrack;
  readonly times: Float32Array;
  /** The value at a time, in a buffer that the next call reuses. */
  valueAt(seconds: number): ArrayLike<number>;
}

/** A track that moves a node. */
export interface NodeTrack extends BoundTrack {
  readonly property: (typeof PROPERTIES)[number];
}

/** A track that sets the weights of a mesh's morph targets, from the one at index `first` on. */
export interface MorphTrack extends BoundTrack {
  readonly first: number;
}

/** What a clip does to a pose. */
export interface ClipTracks {
  readonly moves: readonly NodeTrack[];
  readonly morphs: readonly MorphTrack[];
}

/** The tracks of `clip`, bound as an `AnimationMixer` on `root` binds them. Throws on damaged keys. */
export function bindTracks(root: Object3D, clip: AnimationClip): ClipTracks {
  const moves: NodeTrack[] = [];
  const morphs: MorphTrack[] = [];
  for (const source of clip.tracks) {
    const { nodeName, propertyName, propertyIndex } = PropertyBinding.parseTrackName(source.name);
    const node = PropertyBinding.findNode(root, nodeName) as Mesh | null;
    if (!node) continue;
    const bind = (what: string, size: number): BoundTrack => {
      const { times, values } = source;
      const inOrder = times.every((time, key) => Number.isFinite(time) && (key === 0 || time >= times[key - 1]!));
      const interpolant = createInterpolant(withEarlySteps(source));
      const whole = source.getValueSize() % size === 0 && interpolant.resultBuffer.length === size;
      if (!inOrder || !whole || !values.every(Number.isFinite)) {
        throw new Error(`clip ${describe(clip.name)} has damaged keys for the ${what} of ${describe(node.name)}`);
      }
      return { node, source, times, valueAt: (seconds) => interpolant.evaluate(seconds) };
    };
    const property = PROPERTIES.find((name) => name === propertyName);
    const count = node.morphTargetInfluences?.length;
    if (property) moves.push({ ...bind(property, property === 'quaternion' ? 4 : 3), property });
    else if (propertyName === 'morphTargetInfluences' && count) {
      const first = propertyIndex === undefined ? 0 : Number(propertyIndex);
      if (first < count) morphs.push({ ...bind('morph targets', propertyIndex === undefined ? count : 1), first });
    }
  }
  return { moves, morphs };
}

/** Whether a track's value ever differs from its first. */
export function changes({ times, valueAt }: BoundTrack): boolean {
  const first = Array.from(valueAt(times[0]!));
  return times.some((time) => {
    const value = valueAt(time);
    return first.some((start, at) => Math.abs(value[at]! - start) > NOISE * Math.max(1, Math.abs(start)));
  });
}

/**
 * As float32, or printed to six decimals, half of the times k/30 lie just after that moment, where a stepped track
 * would still hold the key before. This gives such a track with its steps brought forward by more than that rounding.
 */
export function withEarlySteps(track: KeyframeTrack): KeyframeTrack {
  if (track.getInterpolation() !== InterpolateDiscrete) return track;
  return Object.assign(track.clone(), { times: track.times.map((time) => time - 1e-5 - Math.abs(time) * 2 ** -21) });
}

function createInterpolant(track: KeyframeTrack): Interpolant {
  return (track as KeyframeTrack & { createInterpolant(): Interpolant }).createInterpolant();
}
