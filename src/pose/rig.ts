import { checkInteger, checkNumber, describe } from '../base/index.js';
import { ByteWriter, checkText, crc32, decodeText, encodeText } from '../bits/index.js';
import { BONE_LENGTH, checkPoseRange, type Pose, type PoseLayout } from './pose-layout.js';

/** A bone's radius, in metres, when the rig gives none. */
export const DEFAULT_RADIUS = 0.03;

/** The most that a rig may hold. */
export const RIG_LIMITS = { bones: 1024, weights: 1024, nameBytes: 255, radiusMetres: 1000, restScale: 1e9 } as const;

/** What `defineRig` takes. */
export interface RigDefinition {
  /** One name per bone, 1 to 1,024 of them. */
  readonly names: readonly string[];
  /** Each bone's parent: an earlier index, or -1 for a root. */
  readonly parents: ArrayLike<number>;
  /** Any representative pose. Its scales and weights may be left off, and are then 1 and 0. */
  readonly rest: ArrayLike<number>;
  /** How far from each bone, in metres at its rest scale, the error bound reaches. 3 cm by default. */
  readonly radii?: ArrayLike<number>;
  /** Whether poses carry `sx sy sz` for each bone, after all positions and rotations. False by default. */
  readonly scales?: boolean;
  /** Names of weights (morph targets, expressions) to carry, at the end of the pose. */
  readonly weights?: readonly string[];
}

/** A skeleton, as `defineRig` returns it. Share it freely, and never write to its arrays. */
export interface Rig extends PoseLayout {
  /** Each bone's parent: an earlier index, or -1 for a root. */
  readonly parents: Int16Array;
  /** The pose that keyframes are coded against. */
  readonly rest: Pose;
  /** How far from each bone, in metres at its rest scale, the error bound reaches. */
  readonly radii: Float32Array;
  /** A 32-bit checksum of everything else in the rig. Keyframes carry it. */
  readonly hash: number;
}

/** Checks and copies a skeleton. Both ends of a stream need the same definition. */
export function defineRig(definition: RigDefinition): Rig {
  if (typeof definition !== 'object' || definition === null) {
    throw new TypeError(`defineRig takes { names, parents, rest }, got ${describe(definition)}`);
  }
  const names = copyNames('names', definition.names, 1, RIG_LIMITS.bones);
  const weights = copyNames('weights', definition.weights ?? [], 0, RIG_LIMITS.weights);
  const boneCount = names.length;
  const scales = Boolean(definition.scales);
  const scaleOffset = BONE_LENGTH * boneCount;
  const weightOffset = scaleOffset + (scales ? 3 * boneCount : 0);
  const poseLength = weightOffset + weights.length;
  const layout: PoseLayout = { boneCount, names, scales, weights, scaleOffset, weightOffset, poseLength };

  const parents = Int16Array.from(perBone('parents', definition.parents, boneCount), (parent, bone) =>
    checkInteger(`parents[${bone}] (bone ${describe(names[bone])}; parents come first)`, parent, -1, bone - 1),
  );
  const radii = Float32Array.from(
    perBone('radii', definition.radii ?? names.map(() => DEFAULT_RADIUS), boneCount),
    (radius, bone) => checkNumber(`radii[${bone}]`, radius, 0, RIG_LIMITS.radiusMetres) + 0,
  );
  const rest = copyRest(layout, definition.rest);
  const hash = crc32(rigBytes({ ...layout, parents, radii, rest }));
  // Every field is named, because V8 gives each frozen copy of a spread its own shape, and code that sees many is slow.
  // oxfmt-ignore
  return Object.freeze({
    boneCount, names, scales, weights, scaleOffset, weightOffset, poseLength, parents, radii, rest, hash,
  });
}

/** Throws unless `rig` came from `defineRig`. */
export function checkRig(rig: Rig): Rig {
  if (typeof rig?.hash === 'number' && rig.poseLength > 0) return rig;
  throw new TypeError(`rig must be the result of defineRig(), got ${describe(rig)}`);
}

/** The rig's canonical bytes, as docs/formats/rig.md lays them out. */
export function rigBytes(rig: Omit<Rig, 'hash'>): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter().varint(rig.boneCount).varint(rig.weights.length);
  out.u8(rig.scales ? 1 : 0);
  for (const name of [...rig.names, ...rig.weights]) out.text(name);
  rig.parents.forEach((parent, bone) => out.varint(bone - 1 - parent));
  for (const value of [...rig.radii, ...rig.rest]) out.f32(value);
  return out.take();
}

function copyNames(field: string, names: readonly string[], min: number, max: number): readonly string[] {
  if (!Array.isArray(names)) throw new TypeError(`${field} must be an array of strings, got ${describe(names)}`);
  checkInteger(`${field}.length`, names.length, min, max);
  // Through UTF-8 and back, as a peer will have it.
  const copies = Array.from(names, (name: string, index) =>
    decodeText(encodeText(checkText(`${field}[${index}]`, name, RIG_LIMITS.nameBytes)))!,
  );
  return Object.freeze(copies);
}

function perBone(field: string, values: ArrayLike<number>, boneCount: number): number[] {
  if (values?.length === boneCount) return Array.from(values);
  throw new RangeError(`${field} must have length ${boneCount}, as names has, got ${describe(values?.length)}`);
}

function copyRest(layout: PoseLayout, given: ArrayLike<number>): Pose {
  let whole = given;
  if (given?.length === layout.scaleOffset || given?.length === layout.weightOffset) {
    whole = Array.from({ length: layout.poseLength }, (_, at) => {
      if (at < given.length) return given[at]!;
      return at < layout.weightOffset ? 1 : 0;
    });
  }
  checkPoseRange(layout, whole, 'rest');
  const rest = Float32Array.from(whole);
  // A decoder multiplies rest scales by whatever a packet says, and the product must stay finite.
  rest.subarray(layout.scaleOffset, layout.weightOffset).forEach((scale, i) => {
    const name = `the rest scale of bone ${describe(layout.names[Math.floor(i / 3)])}`;
    checkNumber(name, scale, -RIG_LIMITS.restScale, RIG_LIMITS.restScale);
  });
  for (let at = 3; at < layout.scaleOffset; at += BONE_LENGTH) {
    let square = 0;
    for (let k = at; k < at + 4; k++) square += rest[k]! * rest[k]!;
    // Unit length to float32's precision is left alone, so that defining a rig from a rig keeps its hash.
    if (Math.abs(square - 1) > 1e-6) for (let k = at; k < at + 4; k++) rest[k] = rest[k]! / Math.sqrt(square);
  }
  // Adding zero turns -0 into 0, which JSON would also do to a rig on its way to a peer.
  return rest.map((value) => value + 0);
}
