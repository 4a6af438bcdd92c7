// Humanoids with the traits of real avatars. Each knows its own T-pose, which is the truth that the tests compare with.
import { Bone, Euler, Group, MathUtils, Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { anglesBetween } from '../../bench/humanoid/likeness.js';
import { createRandom } from '../../src/base/index.js';
import { nearestAxis } from '../../src/humanoid/frames.js';
import { fingerOf, FINGERS } from '../../src/humanoid/standard-bones.js';
import { hang, skin } from '../support/three-models.js';
import { type Convention, CONVENTIONS } from './conventions.js';

export interface Traits {
  names?: keyof typeof CONVENTIONS;
  /** How the bones' own axes lie: as the world's, with x or y along each bone, or anyhow. */
  axes?: 'world' | 'x' | 'y' | 'random';
  pose?: 'T' | 'A';
  /** The armature's scale and rotation, with the bones in its space. */
  unit?: number;
  armatureTurn?: [number, number, number];
  /** Which way it faces, in radians. */
  heading?: number;
  size?: number;
  /** The thigh's and the shin's length, and the ankle's height. */
  legs?: [number, number, number];
  fingers?: boolean;
  skin?: 'sound' | 'quantised' | 'identity' | 'none';
  /** Hangs the feet and the shoulders on the armature, as IK rigs and Rigify's exports do. */
  isLoose?: boolean;
  shapes?: Record<string, string[]>;
}

interface Joint {
  node: Bone;
  parent?: Joint;
  /** Its standard name, if it has one. */
  bone?: string;
  /** From its parent in the T, and its own axes there. */
  offset: Vector3;
  axes: Quaternion;
}

const turnOf = (x: number, y: number, z: number) => new Quaternion().setFromEuler(new Euler(x, y, z));

export function createHumanoid(traits: Traits = {}) {
  const { names = 'mixamo', axes = 'y', unit = 1, size = 1, legs = [0.44, 0.42, 0.09], fingers = true } = traits;
  const convention: Convention = CONVENTIONS[names];
  const model = hang(undefined, new Group(), 'Scene');
  const armature = hang(model, new Group(), 'Armature');
  armature.scale.setScalar(unit);
  armature.rotation.set(...(traits.armatureTurn ?? [0, 0, 0]));
  const joints: Joint[] = [];
  const add = (parent: Joint | undefined, name: string, bone: string | undefined, ...offset: number[]) => {
    const isLoose = traits.isLoose && /Foot|Shoulder/.test(bone ?? '');
    const node = hang((!isLoose && parent?.node) || armature, new Bone(), name);
    joints.push({ node, parent, bone, offset: new Vector3(...offset).multiplyScalar(size), axes: new Quaternion() });
    return joints.at(-1)!;
  };

  const [hipsName, spine, neck, headName] = convention.trunk;
  const hips = add(undefined, hipsName, 'hips', 0, legs[0] + legs[1] + legs[2] + 0.05, 0);
  const spineBones =
    spine.length > 3 ? ['spine', undefined, 'chest', undefined, 'upperChest'] : ['spine', 'chest', 'upperChest'];
  const chest = spine.reduce((above, name, at) => add(above, name, spineBones[at], 0, 0.33 / spine.length, 0), hips);
  const nape = neck.reduce(
    (above, name, at) => add(above, name, at ? undefined : 'neck', 0, at ? 0.04 : 0.16, 0),
    chest,
  );
  add(add(nape, headName, 'head', 0, 0.08, 0), 'Hair', undefined, 0, 0.15, -0.08);
  for (const [s, side, out] of [
    ['L', 'left', 1],
    ['R', 'right', -1],
  ] as const) {
    const limb = convention.limbs(s);
    const arm = add(
      add(chest, limb[0]!, `${side}Shoulder`, 0.04 * out, 0.11, 0),
      limb[1]!,
      `${side}UpperArm`,
      0.13 * out,
      0,
      0,
    );
    const forearm = add(arm, limb[2]!, `${side}LowerArm`, 0.28 * out, 0, 0);
    const twist = convention.twist && add(forearm, convention.twist(s), undefined, 0.13 * out, 0, 0);
    const inLine = twist && names.includes('rig');
    const hand = add(inLine ? twist : forearm, limb[3]!, `${side}Hand`, (inLine ? 0.13 : 0.26) * out, 0, 0);
    for (const [finger, name] of fingers && convention.finger ? FINGERS.entries() : []) {
      const palm =
        finger > 0 && convention.metacarpal && add(hand, convention.metacarpal(s, finger), undefined, 0.02 * out, 0, 0);
      const first = finger ? [(palm ? 0.07 : 0.09) * out, 0, 0.04 - 0.02 * finger] : [0.03 * out, -0.01, 0.03];
      const next = finger ? [0.035 * out, 0, 0] : [0.025 * out, 0, 0.025];
      fingerOf(side, name).reduce(
        (above, bone, at) => add(above, convention.finger!(s, finger, at + 1), bone, ...(at ? next : first)),
        palm || hand,
      );
    }
    const shin = add(
      add(hips, limb[4]!, `${side}UpperLeg`, 0.09 * out, -0.05, 0),
      limb[5]!,
      `${side}LowerLeg`,
      0,
      -legs[0],
      0,
    );
    add(
      add(shin, limb[6]!, `${side}Foot`, 0, -legs[1], 0),
      limb[7]!,
      `${side}Toes`,
      0,
      0.02 - legs[2],
      1.4 * (legs[2] - 0.02),
    );
  }

  const random = createRandom(7);
  for (const joint of joints) {
    const children = joints.filter(({ parent }) => parent === joint);
    const next =
      children.find(({ bone }) => /Middle/.test(bone ?? '')) ??
      (joint.bone === 'head' ? undefined : children.at(/LowerArm/.test(joint.bone ?? '') ? -1 : 0));
    const along =
      /Hand/.test(joint.bone ?? '') || !next
        ? joint.offset.clone().setZ(/Thumb/.test(joint.bone ?? '') ? joint.offset.z : 0)
        : next.offset.clone();
    if (/Toes/.test(joint.bone ?? '')) along.set(0, 0, 1);
    if (axes === 'random') joint.axes.copy(turnOf(6 * random(), 6 * random(), 6 * random()));
    else if (axes !== 'world') {
      // By a right angle first, so that the bone's other axes stay as square to the body as they can.
      const square = nearestAxis(along.normalize());
      joint.axes.setFromUnitVectors(new Vector3().setComponent(axes === 'x' ? 0 : 1, 1), square);
      joint.axes.premultiply(new Quaternion().setFromUnitVectors(square, along));
    }
  }

  const facing = turnOf(0, traits.heading ?? 0, 0);
  /** Gives each standard bone a rotation from the T, relative to its parent, and moves the hips by `shift`. */
  const strike = (turnFor: (bone: string) => Quaternion | undefined, shift = new Vector3()) => {
    const frames = new Map<Joint | undefined, Matrix4>([[undefined, new Matrix4().makeRotationFromQuaternion(facing)]]);
    const inModel = new Map<Object3D, Matrix4>([[armature, (armature.updateMatrix(), armature.matrix)]]);
    for (const joint of joints) {
      const { node, parent, bone, offset } = joint;
      const turn = (bone && turnFor(bone)) || new Quaternion();
      const place = parent ? offset : offset.clone().add(shift);
      frames.set(
        joint,
        frames
          .get(parent)!
          .clone()
          .multiply(new Matrix4().compose(place, turn, new Vector3(1, 1, 1))),
      );
      inModel.set(
        node,
        frames
          .get(joint)!
          .clone()
          .multiply(new Matrix4().compose(new Vector3(), joint.axes, armature.scale)),
      );
      inModel
        .get(node.parent!)!
        .clone()
        .invert()
        .multiply(inModel.get(node)!)
        .decompose(node.position, node.quaternion, new Vector3());
    }
  };
  const aPose = (bone: string) => {
    const out = bone.startsWith('left') ? 1 : -1;
    if (bone.endsWith('UpperArm')) return turnOf(0, 0, -0.8 * out);
    if (bone.endsWith('LowerArm')) return turnOf(0, -0.35 * out, 0);
    if (/(Index|Middle|Ring|Little)(Proximal|Intermediate)/.test(bone)) return turnOf(0, 0, -0.3 * out);
    return undefined;
  };
  strike(traits.pose === 'A' ? aPose : () => undefined);

  const nodes = joints.map(({ node }) => node);
  const meshes = traits.skin === 'none' ? [] : Object.entries(traits.shapes ?? { Body: [] });
  for (const [name, shapes] of meshes) {
    const mesh = skin(model, name, nodes, 0.04 * size);
    const { geometry, skeleton } = mesh;
    if (shapes.length > 0) {
      geometry.morphTargetsRelative = true;
      geometry.morphAttributes.position = shapes.map((shape) => {
        const target = geometry.attributes.position!.clone();
        target.array.fill(0.003);
        return Object.assign(target, { name: shape });
      });
      mesh.updateMorphTargets();
    }
    if (traits.skin === 'identity') for (const inverse of skeleton.boneInverses) inverse.identity();
    if (traits.skin !== 'quantised') continue;
    // A quantiser moves the vertices into a unit box, and the bind matrices take them back.
    const back = new Matrix4().makeScale(0.93, 0.93, 0.93).setPosition(0, 0.9 * size, 0.1);
    geometry.applyMatrix4(back.clone().invert());
    for (const inverse of skeleton.boneInverses) inverse.multiply(back);
  }

  const standard = joints.filter(({ bone }) => bone);
  return {
    model,
    strike,
    bones: new Map<any, Object3D>(standard.map(({ bone, node }) => [bone, node])),
    /** Which way a standard bone faces in the world, in the axes of the T. */
    frameOf(bone: string) {
      const { node, axes: own } = standard.find((joint) => joint.bone === bone)!;
      return node.getWorldQuaternion(new Quaternion()).multiply(own.clone().invert());
    },
  };
}

export type Humanoid = ReturnType<typeof createHumanoid>;

/** A pose that a person could take, with every joint turned. Knees and elbows bend as hinges. */
export function lively(seconds: number) {
  return (bone: string) => {
    const seed = [...bone].reduce((sum, letter) => 1.01 * sum + letter.charCodeAt(0), 0);
    const wave = (axis: number) => Math.sin(2 * seconds + seed * (axis + 1));
    const out = bone.startsWith('left') ? 1 : -1;
    if (bone.endsWith('LowerLeg')) return turnOf(1 + 0.4 * wave(0), 0, 0);
    if (bone.endsWith('LowerArm'))
      return turnOf(0, -out * (1 + 0.4 * wave(0)), 0).multiply(turnOf(0.5 * wave(1), 0, 0));
    if (/Proximal|Intermediate|Distal/.test(bone)) return turnOf(0, 0, -out * (0.5 + 0.5 * wave(0)));
    const reach = /UpperArm|UpperLeg|hips/.test(bone) ? 0.7 : 0.2;
    return turnOf(reach * wave(0), reach * wave(1), reach * wave(2));
  };
}

/** The greatest angle, in degrees, between two figures' limbs, fingers or palms. */
export function pointingGap(a, b) {
  for (const { model } of [a, b]) model.updateWorldMatrix(true, true);
  const { limbs, fingers, palms } = anglesBetween(a, b);
  return Math.max(limbs, fingers, palms);
}

/** The greatest angle, in degrees, between the frames of two figures' heads, hips, limbs, hands and feet. It sees twist. */
export function facingGap(a: Humanoid, b: Humanoid) {
  const bones = [...a.bones.keys()].filter((bone) => /hips|head|Arm|Hand|Leg|Foot/.test(bone));
  return MathUtils.radToDeg(Math.max(...bones.map((bone) => a.frameOf(bone).angleTo(b.frameOf(bone)))));
}
