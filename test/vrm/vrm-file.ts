import { VRMHumanBoneParentMap, VRMLoaderPlugin, VRMRequiredHumanBoneName, VRMUtils } from '@pixiv/three-vrm';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { packGlb } from '../support/motion-files.js';

const BONES = [...Object.values(VRMRequiredHumanBoneName), 'leftEye', 'rightEye'];
const FACE = BONES.length;

/** The face's morph targets, each moved by the expression of its name. VRM 0.x has other names for those. */
const MORPHS = {
  happy: 'joy',
  blink: 'blink',
  aa: 'a',
  lookLeft: 'lookleft',
  lookRight: 'lookright',
  smirk: 'unknown',
};

function version1(gaze: string, eyeDegrees: number) {
  const rules = { happy: { overrideBlink: 'blend' }, aa: { isBinary: true } };
  const { smirk, ...preset } = Object.fromEntries(
    Object.keys(MORPHS).map((name, index) => [
      name,
      { morphTargetBinds: [{ node: FACE, index, weight: 1 }], ...rules[name] },
    ]),
  );
  const range = { inputMaxValue: 90, outputScale: gaze === 'bone' ? eyeDegrees : 1 };
  return {
    VRMC_vrm: {
      specVersion: '1.0',
      meta: { name: 'Stick', authors: ['posewire'], licenseUrl: 'https://vrm.dev/licenses/1.0/' },
      humanoid: { humanBones: Object.fromEntries(BONES.map((bone, node) => [bone, { node }])) },
      expressions: { preset, custom: { smirk } },
      lookAt: { type: gaze, rangeMapHorizontalInner: range, rangeMapHorizontalOuter: range },
    },
  };
}

function version0(gaze: string, eyeDegrees: number) {
  const blendShapeGroups = Object.entries(MORPHS).map(([name, presetName], index) => ({
    name,
    presetName,
    binds: [{ mesh: 0, index, weight: 100 }],
  }));
  const range = { xRange: 90, yRange: gaze === 'bone' ? eyeDegrees : 1 };
  return {
    VRM: {
      meta: {},
      humanoid: { humanBones: BONES.map((bone, node) => ({ bone, node })) },
      blendShapeMaster: { blendShapeGroups },
      firstPerson: {
        lookAtTypeName: gaze === 'bone' ? 'Bone' : 'BlendShape',
        lookAtHorizontalInner: range,
        lookAtHorizontalOuter: range,
      },
    },
  };
}

function parentOf(bone: string): string {
  const parent = VRMHumanBoneParentMap[bone];
  return !parent || BONES.includes(parent) ? parent : parentOf(parent);
}

/** A small VRM with expressions, through three-vrm's own loader. Its eyes turn by `bone` or by `expression`. */
export async function loadVrm({ version = '1', gaze = 'bone', eyeDegrees = 45 } = {}) {
  const nodes = BONES.map((name) => ({
    name,
    translation: [0, name === 'hips' ? 1 : 0.1, 0],
    children: [...BONES.keys()].filter((child) => parentOf(BONES[child]) === name),
  }));
  const extensions = (version === '1' ? version1 : version0)(gaze, eyeDegrees);
  const triangle = Float32Array.of(0, 0, 0, 0.1, 0, 0, 0, 0.1, 0);
  const attributes = { POSITION: 0 };
  const json = {
    asset: { version: '2.0' },
    extensionsUsed: Object.keys(extensions),
    extensions,
    scenes: [{ nodes: [BONES.indexOf('hips'), FACE] }],
    nodes: [...nodes, { name: 'Face', mesh: 0 }],
    meshes: [
      {
        primitives: [{ attributes, targets: Object.keys(MORPHS).map(() => attributes) }],
        extras: { targetNames: Object.keys(MORPHS) },
      },
    ],
    accessors: [{ bufferView: 0, type: 'VEC3', count: 3, componentType: 5126, min: [0, 0, 0], max: [0.1, 0.1, 0] }],
    bufferViews: [{ buffer: 0, byteLength: triangle.byteLength }],
    buffers: [{ byteLength: triangle.byteLength }],
  };
  const loader = new GLTFLoader().register((parser) => new VRMLoaderPlugin(parser));
  const { userData } = await loader.parseAsync(packGlb({ json, binary: new Uint8Array(triangle.buffer) }).buffer, '');
  VRMUtils.rotateVRM0(userData.vrm);
  return userData.vrm;
}

/** How far each of the face's morph targets is applied, by name, to two places. */
export function faceOf(vrm): Record<string, number> {
  const { morphTargetInfluences } = vrm.scene.getObjectByName('Face');
  return Object.fromEntries(
    Object.keys(MORPHS).map((name, at) => [name, Number(morphTargetInfluences[at].toFixed(2))]),
  );
}
