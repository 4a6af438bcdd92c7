// three's GLTFExporter needs a browser's FileReader, and bones with linear keys need little of what it does.
import { type Bone, InterpolateDiscrete, type KeyframeTrack, type Object3D } from 'three';
import { ByteWriter, encodeText } from '../bits/index.js';
import { descendants } from '../humanoid/index.js';
import { GLB } from './gltf-container.js';

const FLOAT = 5126;
const POINTS = 0;
const PATHS = {
  position: { path: 'translation', type: 'VEC3', size: 3 },
  quaternion: { path: 'rotation', type: 'VEC4', size: 4 },
  scale: { path: 'scale', type: 'VEC3', size: 3 },
  morphTargetInfluences: { path: 'weights', type: 'SCALAR', size: 1 },
} as const;

/** Tracks named `node.property`, for nodes whose names are unique. */
export interface GlbAnimation {
  readonly name: string;
  readonly tracks: readonly KeyframeTrack[];
}

/** The binary chunk, and the accessors that describe it. */
class GlbData {
  readonly accessors: object[] = [];
  readonly bufferViews: object[] = [];
  readonly bytes = new ByteWriter();
  readonly #timeAccessors = new Map<Float32Array, number>();

  add(values: Float32Array, type: string, size: number, bounds?: object): number {
    const view = { buffer: 0, byteOffset: this.bytes.length, byteLength: values.byteLength };
    this.bytes.bytes(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    const bufferView = this.bufferViews.push(view) - 1;
    return this.accessors.push({ bufferView, componentType: FLOAT, type, count: values.length / size, ...bounds }) - 1;
  }

  addTimes(times: Float32Array): number {
    if (!this.#timeAccessors.has(times)) {
      this.#timeAccessors.set(times, this.add(times, 'SCALAR', 1, { min: [times[0]], max: [times.at(-1)] }));
    }
    return this.#timeAccessors.get(times)!;
  }

  /** glTF keeps weights only on a mesh, so they get one: a single point that its targets do not move. */
  addWeightMesh(targetNames: readonly string[]): object {
    const point = { POSITION: this.add(new Float32Array(3), 'VEC3', 3, { min: [0, 0, 0], max: [0, 0, 0] }) };
    return {
      primitives: [{ mode: POINTS, attributes: point, targets: targetNames.map(() => point) }],
      extras: { targetNames },
    };
  }
}

/** A GLB of the nodes below `root`. Each child of `root` has its bones as a skin; `weights` names a node's morph targets. */
export function writeGlb(
  root: Object3D,
  weights: ReadonlyMap<Object3D, readonly string[]>,
  animations: readonly GlbAnimation[],
): Uint8Array<ArrayBuffer> {
  const objects = descendants(root);
  const indexes = new Map(objects.map(({ name }, index) => [name, index]));
  const indexOf = ({ name }: Object3D): number => indexes.get(name)!;
  const data = new GlbData();
  const meshes: object[] = [];
  const nodes = objects.map((object) => ({
    name: object.name,
    translation: object.position.toArray(),
    rotation: object.quaternion.toArray(),
    scale: object.scale.toArray(),
    children: object.children.length > 0 ? object.children.map(indexOf) : undefined,
    mesh: weights.has(object) ? meshes.push(data.addWeightMesh(weights.get(object)!)) - 1 : undefined,
    extras: Object.keys(object.userData).length > 0 ? object.userData : undefined,
  }));
  const document = {
    asset: { version: '2.0', generator: 'posewire' },
    scene: 0,
    scenes: [{ nodes: root.children.map(indexOf) }],
    nodes,
    meshes: meshes.length > 0 ? meshes : undefined,
    skins: root.children.map((top) => ({
      joints: descendants(top)
        .filter((node) => (node as Bone).isBone)
        .map(indexOf),
    })),
    animations: animations.map((animation) => describeAnimation(animation, indexes, data)),
    accessors: data.accessors,
    bufferViews: data.bufferViews,
    buffers: [{ byteLength: data.bytes.length }],
  };
  const json = new ByteWriter().bytes(encodeText(JSON.stringify(document)));
  while (json.length % 4 !== 0) json.u8(0x20);
  const length = 28 + json.length + data.bytes.length;
  const file = new ByteWriter(length).u32(GLB.magic).u32(2).u32(length);
  file.u32(json.length).u32(GLB.json).bytes(json.view());
  return file.u32(data.bytes.length).u32(GLB.binary).bytes(data.bytes.view()).view();
}

function describeAnimation({ name, tracks }: GlbAnimation, indexes: Map<string, number>, data: GlbData): object {
  const samplers: object[] = [];
  const channels = tracks.map((track) => {
    const [node, property] = track.name.split('.') as [string, keyof typeof PATHS];
    const { path, type, size } = PATHS[property];
    const interpolation = track.getInterpolation() === InterpolateDiscrete ? 'STEP' : 'LINEAR';
    const sampler =
      samplers.push({ input: data.addTimes(track.times), output: data.add(track.values, type, size), interpolation }) -
      1;
    return { sampler, target: { node: indexes.get(node), path } };
  });
  return { name, samplers, channels };
}
