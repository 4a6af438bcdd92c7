// Small motion files, built in memory. Each holds the same figure: hips 1 m up, with an arm that swings about z.
import { Vector3 } from 'three';
import { ByteWriter } from '../../src/bits/index.js';
import { worldMatrices } from '../../src/pose/index.js';

/** Where the hand is after `seconds`: the hips walk along x at 1 m/s, and the 0.8 m arm turns 60° a second. */
export function handAt(seconds) {
  const angle = (seconds * Math.PI) / 3;
  return new Vector3(seconds + 0.8 * Math.cos(angle), 2 + 0.8 * Math.sin(angle), 0);
}

/** A bone's place in the world; the last bone's by default. */
export function placeOf(rig, pose, bone = rig.boneCount - 1) {
  return new Vector3().fromArray(worldMatrices(rig, pose, new Float64Array(12 * rig.boneCount)), 12 * bone + 9);
}

/** The furthest that a clip's last bone is from `handAt`. */
export function handError({ rig, rate, frames }) {
  return Math.max(...frames.map((pose, frame) => placeOf(rig, pose).distanceTo(handAt(frame / rate))));
}

/** One second at 30 frames a second. `perMetre` is the file's units in a metre. */
export function bvhText({ perMetre = 100, order = 'ZXY', frames = 31 } = {}) {
  const rotations = [...order].map((axis) => `${axis}rotation`).join(' ');
  const turn = (degrees) => [...order].map((axis) => (axis === 'Z' ? degrees : 0)).join(' ');
  const rows = Array.from(
    { length: frames },
    (_, k) => `${(k / 30) * perMetre} ${perMetre} 0 ${turn(0)} ${turn(2 * k)} ${turn(0)}`,
  );
  return `HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition ${rotations}
  JOINT Arm
  {
    OFFSET 0 ${perMetre} 0
    CHANNELS 3 ${rotations}
    JOINT Hand
    {
      OFFSET ${0.8 * perMetre} 0 0
      CHANNELS 3 ${rotations}
      End Site
      {
        OFFSET 1 0 0
      }
    }
  }
}
MOTION
Frames: ${frames}
Frame Time: 0.03333333
${rows.join('\n')}
`;
}

/** A glTF document with no mesh and no skin, and its buffer. */
export function gltfParts() {
  const floats = Float32Array.of(0, 1, 0, 1, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0.5, Math.sqrt(0.75), 1, 1, 1, 2, 1, 1);
  const spans = [
    [0, 8, 'SCALAR'],
    [8, 24, 'VEC3'],
    [32, 32, 'VEC4'],
    [64, 24, 'VEC3'],
  ];
  const json: any = {
    asset: { version: '2.0' },
    scenes: [{ nodes: [0] }],
    nodes: [
      { name: 'Armature', children: [1] },
      { name: 'Hips', translation: [0, 1, 0], children: [2] },
      { name: 'Arm', translation: [0, 1, 0], children: [3] },
      { name: 'Hand', translation: [0.8, 0, 0] },
    ],
    animations: [
      {
        name: 'swing',
        samplers: [1, 2, 3].map((output) => ({ input: 0, output })),
        channels: ['translation', 'rotation'].map((path, sampler) => ({
          sampler,
          target: { node: sampler + 1, path },
        })),
      },
    ],
    accessors: spans.map(([, , type], bufferView) => ({ bufferView, type, count: 2, componentType: 5126 })),
    bufferViews: spans.map(([byteOffset, byteLength]) => ({ buffer: 0, byteOffset, byteLength })),
    buffers: [{ byteLength: floats.byteLength }],
  };
  return { json, binary: new Uint8Array(floats.buffer) };
}

export function packGlb({ json, binary }) {
  const text = Buffer.from(JSON.stringify(json));
  const padded = Buffer.concat([text, Buffer.alloc(-text.length & 3, ' ')]);
  const file = new ByteWriter()
    .bytes(Buffer.from('glTF'))
    .u32(2)
    .u32(28 + padded.length + binary.length);
  file.u32(padded.length).bytes(Buffer.from('JSON')).bytes(padded);
  return file.u32(binary.length).bytes(Buffer.from('BIN\0')).bytes(binary).take();
}

/** FBX as a tree of [name, properties, children]. A bigint is an id, and a nested array is an array property. */
function fbxTree(centimetresPerUnit, names) {
  const metre = 100 / centimetresPerUnit;
  const properties = (...rows) => ['Properties70', [], rows.map((row) => ['P', row])];
  const offsets = [
    [0, metre, 0],
    [0, metre, 0],
    [0.8 * metre, 0, 0],
  ];
  const models = names.map((name, k) => [
    'Model',
    [BigInt(k + 1), `Model::${name}`, 'LimbNode'],
    [properties(['Lcl Translation', 'Lcl Translation', '', 'A', ...offsets[k]])],
  ]);
  const ends = [
    [0, metre],
    [metre, metre],
    [0, 0],
    [0, 0],
    [0, 0],
    [0, 60],
  ];
  const curves = ends.map((values, k) => [
    'AnimationCurve',
    [BigInt(30 + k), 'AnimCurve::', ''],
    [
      ['KeyTime', [[0, 46_186_158_000]]],
      ['KeyValueFloat', [values]],
    ],
  ]);
  const link = (child, parent, slot?) => [
    'C',
    [slot ? 'OP' : 'OO', BigInt(child), BigInt(parent), ...(slot ? [slot] : [])],
  ];
  const others = [
    ['Model', [4n, 'Model::Camera', 'Camera'], []],
    ['NodeAttribute', [5n, 'NodeAttribute::', 'Camera'], []],
    ['AnimationStack', [10n, 'AnimStack::swing', ''], []],
    ['AnimationLayer', [11n, 'AnimLayer::base', ''], []],
    ['AnimationCurveNode', [20n, 'AnimCurveNode::T', ''], []],
    ['AnimationCurveNode', [21n, 'AnimCurveNode::R', ''], []],
  ];
  const links = [
    [1, 0],
    [2, 1],
    [3, 2],
    [4, 0],
    [5, 4],
    [11, 10],
    [20, 11],
    [21, 11],
    [20, 1, 'Lcl Translation'],
    [21, 2, 'Lcl Rotation'],
  ];
  links.push(...ends.map((_, k) => [30 + k, k < 3 ? 20 : 21, `d|${'XYZ'[k % 3]}`]));
  return [
    ['FBXHeaderExtension', [], [['FBXVersion', [7400]]]],
    ['GlobalSettings', [], [properties(['UnitScaleFactor', 'double', 'Number', '', centimetresPerUnit])]],
    ['Objects', [], [...models, ...others, ...curves]],
    ['Connections', [], links.map((parts) => link(...parts))],
  ];
}

/** Adds a mesh of `triangles` whose first blend shape rises for a second. Its deformer is connected `repeats` times. */
export function addBlendShapes(tree, { shapes, triangles = 1, repeats = 1 }) {
  const [objects, connections] = ['Objects', 'Connections'].map((name) => tree.find(([key]) => key === name)[2]);
  const add = (kind, id, name, type, children = []) =>
    objects.push([kind, [BigInt(id), `${kind}::${name}`, type], children]);
  const link = (child, parent, ...slot) =>
    connections.push(['C', [slot[0] ? 'OP' : 'OO', BigInt(child), BigInt(parent), ...slot]]);
  add('Model', 50, 'Face', 'Mesh');
  add('Geometry', 51, 'Face', 'Mesh', [
    ['Vertices', [[0, 0, 0, 50, 0, 0, 0, 50, 0]]],
    ['PolygonVertexIndex', [Array.from({ length: 3 * triangles }, (_, at) => [0, 1, -3][at % 3])]],
  ]);
  add('Deformer', 52, 'Shapes', 'BlendShape');
  add('AnimationCurveNode', 53, 'DeformPercent', '');
  add('AnimationCurve', 54, '', '', [
    ['KeyTime', [[0, 46_186_158_000]]],
    ['KeyValueFloat', [[0, 100]]],
  ]);
  for (const parts of [
    [50, 0],
    [51, 50],
    [53, 11],
    [53, 1000, 'DeformPercent'],
    [54, 53, 'd|DeformPercent'],
  ])
    link(...parts);
  for (let repeat = 0; repeat < repeats; repeat++) link(52, 51);
  for (let shape = 0; shape < shapes; shape++) {
    add('Deformer', 1000 + shape, `shape${shape}`, 'BlendShapeChannel', [['FullWeights', [[100, 100]]]]);
    add('Geometry', 5000 + shape, `shape${shape}`, 'Shape', [
      ['Indexes', [[1, 2]]],
      ['Vertices', [[9, 0, 0, 9, 0, 0]]],
    ]);
    link(1000 + shape, 52);
    link(5000 + shape, 1000 + shape);
  }
  return tree;
}

/** `change` may alter the tree before it is written. */
export function fbxText(centimetresPerUnit = 1, names = ['Hips', 'Arm', 'Hand'], change = (tree) => tree) {
  const lines = ([name, values, children], indent = '') => {
    if (Array.isArray(values[0]))
      return [`${indent}${name}: *${values[0].length} {`, `${indent}\ta: ${values[0].join(',')}`, `${indent}}`];
    const head = `${indent}${name}: ${values.map((value) => (typeof value === 'string' ? `"${value}"` : value)).join(',')}`;
    return children ? [`${head} {`, ...children.flatMap((child) => lines(child, `${indent}\t`)), `${indent}}`] : [head];
  };
  return [
    '; FBX 7.4.0 project file',
    ...change(fbxTree(centimetresPerUnit, names)).flatMap((node) => lines(node)),
    '',
  ].join('\n');
}

export function fbxBinary(change = (tree) => tree) {
  const encodeValue = (value) => {
    const out = new ByteWriter();
    if (typeof value === 'bigint') return out.u8(0x4c).u32(Number(value)).u32(0).take();
    if (value instanceof Uint8Array) return out.u8(0x52).u32(value.length).bytes(value).take();
    if (typeof value === 'number') return out.u8(0x44).f64(value).take();
    if (Array.isArray(value)) {
      const array = new Uint8Array(Float64Array.from(value).buffer);
      return out.u8(0x64).u32(value.length).u32(0).u32(array.length).bytes(array).take();
    }
    const text = value.replace(/^(\w+)::(.*)$/, '$2\0\u0001$1');
    return out.u8(0x53).u32(text.length).bytes(Buffer.from(text)).take();
  };
  const encodeNodes = (nodes, offset) => {
    const out = new ByteWriter();
    for (const [name, values, children] of nodes) {
      const data = Buffer.concat(values.map(encodeValue));
      const bodyAt = offset + out.length + 13 + name.length + data.length;
      const body = children ? encodeNodes(children, bodyAt) : new Uint8Array();
      out
        .u32(bodyAt + body.length)
        .u32(values.length)
        .u32(data.length)
        .text(name)
        .bytes(data)
        .bytes(body);
    }
    return out.bytes(new Uint8Array(13)).take();
  };
  const header = new ByteWriter().bytes(Buffer.from('Kaydara FBX Binary  \0\u001a\0')).u32(7400).take();
  return Buffer.concat([
    header,
    encodeNodes(change(fbxTree(1, ['Hips', 'Arm', 'Hand'])), header.length),
    Buffer.alloc(170),
  ]);
}
