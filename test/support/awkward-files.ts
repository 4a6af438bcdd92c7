// Small files with the traits that people's files have: other axes, markers, morph targets and no skin.
import { Euler, Vector3 } from 'three';
import { packGlb } from './motion-files.js';

/** A person in a T-pose, 1.6 m to the head: name, parent and offset in metres, with Y up. */
export const PERSON: [string, string, number[]][] = [
  ['Hips', '', [0, 0.95, 0]],
  ['Spine', 'Hips', [0, 0.15, 0]],
  ['Chest', 'Spine', [0, 0.2, 0]],
  ['Neck', 'Chest', [0, 0.2, 0]],
  ['Head', 'Neck', [0, 0.1, 0]],
  ...(['Left', 'Right'] as const).flatMap((side): typeof PERSON => {
    const x = side === 'Left' ? 1 : -1;
    return [
      [`${side}UpperArm`, 'Chest', [0.18 * x, 0.12, 0]],
      [`${side}LowerArm`, `${side}UpperArm`, [0.28 * x, 0, 0]],
      [`${side}Hand`, `${side}LowerArm`, [0.25 * x, 0, 0]],
      [`${side}UpperLeg`, 'Hips', [0.1 * x, -0.05, 0]],
      [`${side}LowerLeg`, `${side}UpperLeg`, [0, -0.42, 0]],
      [`${side}Foot`, `${side}LowerLeg`, [0, -0.42, 0]],
    ];
  }),
];

/**
 * The person waving for a second, in centimetres. `restTurn` turns the offsets and `rootTurn` the hips, both in degrees
 * about X; `hipsAt` gives the hips' place in each frame.
 */
export function personBvh({
  restTurn = 0,
  rootTurn = 0,
  hipsAt = (() => [0, 95, 0]) as (frame: number) => number[],
  rename = (name) => name,
} = {}) {
  const order: string[] = [];
  const joint = ([name, parent, offset]) => {
    order.push(name);
    const turned = new Vector3(...offset)
      .applyEuler(new Euler((restTurn * Math.PI) / 180))
      .multiplyScalar(parent ? 100 : 0);
    const channels = `${parent ? '3' : '6 Xposition Yposition Zposition'} Xrotation Yrotation Zrotation`;
    const children = PERSON.filter(([, above]) => above === name).map(joint);
    return `${parent ? 'JOINT' : 'ROOT'} ${rename(name)}\n{\nOFFSET ${turned.toArray().join(' ')}\nCHANNELS ${channels}\n${children.join('')}}\n`;
  };
  const hierarchy = joint(PERSON[0]);
  const rows = Array.from({ length: 31 }, (_, frame) => {
    const turns = order.flatMap((name) => [name === 'Hips' ? rootTurn : 0, 0, name === 'LeftLowerArm' ? 3 * frame : 0]);
    return [...hipsAt(frame), ...turns].map((value) => value.toFixed(4)).join(' ');
  });
  return `HIERARCHY\n${hierarchy}MOTION\nFrames: 31\nFrame Time: 0.0333333\n${rows.join('\n')}\n`;
}

/** Builds a glTF file piece by piece. Nodes go by name. */
export class GltfBuilder {
  readonly json: any = { asset: { version: '2.0' }, nodes: [], accessors: [], bufferViews: [] };
  readonly #floats: number[] = [];

  indexOf(name: string): number {
    return this.json.nodes.findIndex((node) => node.name === name);
  }

  node(name: string, parent = '', properties = {}): this {
    const index = this.json.nodes.push({ name, ...properties }) - 1;
    if (parent) (this.json.nodes[this.indexOf(parent)].children ??= []).push(index);
    return this;
  }

  /** The person, as plain nodes. */
  person(parent = '', rename = (name: string) => name): this {
    for (const [name, above, translation] of PERSON)
      this.node(rename(name), above ? rename(above) : parent, { translation });
    return this;
  }

  /** Lists the person's bones as a VRM or a VRM animation does. */
  listHumanBones(extension: string, rename = (name: string) => name): this {
    const bones = PERSON.map(([name]) => ({
      bone: name[0].toLowerCase() + name.slice(1),
      node: this.indexOf(rename(name)),
    }));
    const humanBones =
      extension === 'VRM' ? bones : Object.fromEntries(bones.map(({ bone, node }) => [bone, { node }]));
    this.json.extensions = { [extension]: { humanoid: { humanBones } } };
    return this;
  }

  /** A white upright triangle, `size` high. Each of its morph targets pulls the tip to the side by as much. */
  mesh(name: string, parent = '', targetNames: string[] = [], size = 1): this {
    const POSITION = this.#accessor([-size / 2, 0, 0, size / 2, 0, 0, 0, size, 0], 3);
    const targets = targetNames.map(() => ({ POSITION: this.#accessor([0, 0, 0, 0, 0, 0, size, 0, 0], 3) }));
    this.json.materials = [{ pbrMetallicRoughness: { metallicFactor: 0 }, doubleSided: true }];
    const primitives = [{ attributes: { POSITION }, material: 0, ...(targets.length > 0 && { targets }) }];
    return this.node(name, parent, {
      mesh: (this.json.meshes ??= []).push({ primitives, extras: { targetNames } }) - 1,
    });
  }

  /** Adds a channel to the one animation. A `node` that starts with a slash is a pointer. */
  animate(node: string, path: string, values: number[], times = [0, 1], interpolation = 'LINEAR'): this {
    const [{ samplers, channels }] = (this.json.animations ??= [{ name: 'take', samplers: [], channels: [] }]);
    const output = this.#accessor(values, { translation: 3, rotation: 4 }[path] ?? 1);
    const sampler = samplers.push({ input: this.#accessor(times, 1), output, interpolation }) - 1;
    const pointer = { path: 'pointer', extensions: { KHR_animation_pointer: { pointer: node } } };
    if (node.startsWith('/')) this.json.extensionsUsed = ['KHR_animation_pointer'];
    channels.push({ sampler, target: node.startsWith('/') ? pointer : { node: this.indexOf(node), path } });
    return this;
  }

  /** Turns a node by 90° about Z in a second. */
  turn(node: string): this {
    return this.animate(node, 'rotation', [0, 0, 0, 1, 0, 0, Math.SQRT1_2, Math.SQRT1_2]);
  }

  /** Moves a node by a metre along X in a second. */
  slide(node: string, y = 0): this {
    return this.animate(node, 'translation', [0, y, 0, 1, y, 0]);
  }

  glb(): Uint8Array {
    const binary = new Uint8Array(Float32Array.from(this.#floats).buffer);
    return packGlb({ json: { buffers: [{ byteLength: binary.length }], ...this.json }, binary });
  }

  #accessor(values: number[], size: number): number {
    const view = { buffer: 0, byteOffset: 4 * this.#floats.length, byteLength: 4 * values.length };
    this.#floats.push(...values);
    const bound = (pick) =>
      Array.from({ length: size }, (_, axis) => pick(...values.filter((_, at) => at % size === axis)));
    const shape = { type: size === 1 ? 'SCALAR' : `VEC${size}`, count: values.length / size, componentType: 5126 };
    const bufferView = this.json.bufferViews.push(view) - 1;
    return this.json.accessors.push({ bufferView, ...shape, min: bound(Math.min), max: bound(Math.max) }) - 1;
  }
}

/** A mesh with no skeleton, 3 m high in centimetres, that leans as one of its two morph targets rises. */
export const morphsOnly = () =>
  new GltfBuilder().mesh('Sail', '', ['lean', 'unused'], 300).animate('Sail', 'weights', [0, 0, 1, 0]);

/** The waving person with no skin, among markers, a camera on a mount and a target. */
export function capture() {
  const file = new GltfBuilder().node('Stage').person('Stage').slide('Hips', 0.95).turn('LeftLowerArm');
  file.json.cameras = [{ type: 'perspective', perspective: { yfov: 1, znear: 0.1 } }];
  file
    .node('Mount', 'Stage', { translation: [0, 30, 30] })
    .node('Camera', 'Mount', { camera: 0 })
    .turn('Mount');
  file
    .node('Target', 'Stage')
    .turn('Target')
    .node('Markers', 'Stage', { translation: [0, 1, 0] });
  for (const name of ['LFHD', 'RFHD', 'LANK']) file.node(name, 'Markers').slide(name, 20);
  return file;
}
