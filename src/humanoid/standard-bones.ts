export const SIDES = ['left', 'right'] as const;
export const FINGERS = ['Thumb', 'Index', 'Middle', 'Ring', 'Little'] as const;

export type Side = (typeof SIDES)[number];
export type Finger = (typeof FINGERS)[number];

type TrunkBone = 'hips' | 'spine' | 'chest' | 'upperChest' | 'neck' | 'head' | 'jaw';
type LimbBone = 'Shoulder' | `${'Upper' | 'Lower'}${'Arm' | 'Leg'}` | 'Hand' | 'Foot' | 'Toes';
type FingerBone =
  | `Thumb${'Metacarpal' | 'Proximal' | 'Distal'}`
  | `${Exclude<Finger, 'Thumb'>}${'Proximal' | 'Intermediate' | 'Distal'}`;

/** One of the 55 bones of the standard humanoid, named as VRM 1.0 names them. */
export type HumanoidBone = TrunkBone | `${Side}${'Eye' | LimbBone | FingerBone}`;

/** Something for each standard bone that a model has. */
export type BoneMap<T> = ReadonlyMap<HumanoidBone, T>;

export const armOf = (side: Side) => [`${side}UpperArm`, `${side}LowerArm`, `${side}Hand`] as const;
export const legOf = (side: Side) => [`${side}UpperLeg`, `${side}LowerLeg`, `${side}Foot`] as const;

/** A finger's three bones, from the palm outwards. */
export function fingerOf(side: Side, finger: Finger): readonly [HumanoidBone, HumanoidBone, HumanoidBone] {
  if (finger === 'Thumb') return [`${side}ThumbMetacarpal`, `${side}ThumbProximal`, `${side}ThumbDistal`];
  return [`${side}${finger}Proximal`, `${side}${finger}Intermediate`, `${side}${finger}Distal`];
}

/** Runs of bones in which each is the parent of the next. */
const CHAINS: readonly (readonly HumanoidBone[])[] = [
  ['hips', 'spine', 'chest', 'upperChest', 'neck', 'head', 'jaw'],
  ...SIDES.flatMap((side): HumanoidBone[][] => [
    ['head', `${side}Eye`],
    ['hips', ...legOf(side), `${side}Toes`],
    ['upperChest', `${side}Shoulder`, ...armOf(side)],
    ...FINGERS.map((finger): HumanoidBone[] => [`${side}Hand`, ...fingerOf(side, finger)]),
  ]),
];

/** Each standard bone's parent, parents first. The hips have none. */
export const PARENTS: BoneMap<HumanoidBone | undefined> = new Map([
  ['hips', undefined],
  ...CHAINS.flatMap((chain) => chain.slice(1).map((bone, index) => [bone, chain[index]] as const)),
]);

/** The bones without which a model is not a humanoid. */
export const REQUIRED: readonly HumanoidBone[] = [
  'hips',
  'head',
  ...SIDES.flatMap((side) => [...armOf(side), ...legOf(side)]),
];

/** The nearest bone above `bone` that a model has. */
export function boneAbove(bone: HumanoidBone, bones: BoneMap<unknown>): HumanoidBone | undefined {
  const parent = PARENTS.get(bone);
  return !parent || bones.has(parent) ? parent : boneAbove(parent, bones);
}
