// three's objects as data that a worker can post. Their own JSON would spell out every vertex and encode every image.
import {
  AnimationClip,
  type BufferAttribute,
  type BufferGeometry,
  type InterleavedBufferAttribute,
  type Interpolant,
  type KeyframeTrack,
  type Mesh,
  type Object3D,
  ObjectLoader,
  Texture,
} from 'three';

/** Keys a second, for the curves that three's JSON has no form for. */
const CURVE_RATE = 120;

/** three's JSON for an object, with typed arrays for its geometry and bitmaps for its images. */
export interface PackedScene {
  readonly json: object;
  readonly bitmaps: ReadonlyMap<string, unknown>;
}

export type PackedClip = ReturnType<typeof AnimationClip.toJSON>;

export function packScene(scene: Object3D): PackedScene {
  const bitmaps = new Map<string, unknown>();
  const kinds = ['geometries', 'materials', 'textures', 'images', 'shapes', 'skeletons', 'animations', 'nodes'];
  const parts = Object.fromEntries(kinds.map((kind) => [kind, {} as Record<string, object>]));
  // `toJSON` passes over what it finds among the parts already.
  scene.traverse((node) => {
    node.animations = [];
    const { geometry, material = [] } = node as Partial<Mesh>;
    if (geometry) parts.geometries![geometry.uuid] ??= packGeometry(geometry);
    for (const value of [material].flat().flatMap((each) => Object.values(each))) {
      if (!(value instanceof Texture)) continue;
      parts.images![value.source.uuid] = { uuid: value.source.uuid };
      bitmaps.set(value.source.uuid, value.image);
    }
  });
  const { object } = scene.toJSON(parts as never);
  return { json: { object, ...Object.fromEntries(kinds.map((kind) => [kind, Object.values(parts[kind]!)])) }, bitmaps };
}

export function unpackScene({ json, bitmaps }: PackedScene): Object3D {
  const loader = new ObjectLoader();
  const sources = [...bitmaps].map(([uuid, bitmap]) => [uuid, new Texture(bitmap).source]);
  loader.parseImages = () => Object.fromEntries(sources);
  return loader.parse(json);
}

function packGeometry(geometry: BufferGeometry): object {
  const pack = (attribute: BufferAttribute | InterleavedBufferAttribute): object => {
    // A copy of an interleaved attribute is a plain one.
    const { array, itemSize, normalized } = attribute.clone();
    const { name } = attribute;
    return { array, itemSize, normalized, name, type: array.constructor.name };
  };
  const { uuid, index, attributes, morphAttributes, morphTargetsRelative, groups } = geometry;
  const data = {
    index: index ? pack(index) : undefined,
    attributes: Object.fromEntries(Object.entries(attributes).map(([name, each]) => [name, pack(each)])),
    morphAttributes: Object.fromEntries(Object.entries(morphAttributes).map(([name, all]) => [name, all.map(pack)])),
    morphTargetsRelative,
    groups,
  };
  return { uuid, type: 'BufferGeometry', data };
}

export function packClip({ name, duration, tracks }: AnimationClip): PackedClip {
  const plain = tracks.map((track) => (track.getInterpolation() === undefined ? resample(track, duration) : track));
  return AnimationClip.toJSON(new AnimationClip(name, duration, plain));
}

/** A glTF cubic spline as a linear track. */
function resample(track: KeyframeTrack, duration: number): KeyframeTrack {
  const curve = (track as KeyframeTrack & { createInterpolant(): Interpolant }).createInterpolant();
  const times = Array.from({ length: Math.ceil(duration * CURVE_RATE) + 1 }, (_, key) => key / CURVE_RATE);
  const values = times.flatMap((time) => Array.from(curve.evaluate(time)));
  return new (track.constructor as typeof KeyframeTrack)(track.name, times, values);
}
