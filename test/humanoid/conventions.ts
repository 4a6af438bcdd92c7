// What each kind of skeleton calls its bones, as three's loaders leave the names.
const upper = (word: string) => word[0]!.toUpperCase() + word.slice(1);
const SIDE = { L: 'Left', R: 'Right' };

export interface Convention {
  /** The hips, each bone of the spine, each of the neck, and the head. */
  trunk: [string, string[], string[], string];
  /** The shoulder, arm, forearm, hand, thigh, shin, foot and toes. `s` is L or R. */
  limbs: (s: string) => string[];
  /** `finger` runs from 0, the thumb, and `joint` from 1. */
  finger?: (s: string, finger: number, joint: number) => string;
  metacarpal?: (s: string, finger: number) => string;
  twist?: (s: string) => string;
}

const fingerName = (finger: number, little = 'pinky', middle = 'middle') =>
  ['thumb', 'index', middle, 'ring', little][finger]!;
const words = (text: string) => text.split(' ');

const mixamo = (prefix: string, suffix = ''): Convention => {
  const name = (word: string) => prefix + word + suffix;
  return {
    trunk: [name('Hips'), words('Spine Spine1 Spine2').map(name), [name('Neck')], name('Head')],
    limbs: (s) => words('Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase').map((part) => name(SIDE[s] + part)),
    finger: (s, finger, joint) => name(`${SIDE[s]}Hand${upper(fingerName(finger))}${joint}`),
  };
};

const unreal = (spine: number, neck: number): Convention => ({
  trunk: [
    'pelvis',
    Array.from({ length: spine }, (_, at) => `spine_0${at + 1}`),
    Array.from({ length: neck }, (_, at) => `neck_0${at + 1}`),
    'head',
  ],
  limbs: (s) =>
    words('clavicle upperarm lowerarm hand thigh calf foot ball').map((part) => `${part}_${s.toLowerCase()}`),
  finger: (s, finger, joint) => `${fingerName(finger)}_0${joint}_${s.toLowerCase()}`,
  twist: (s) => `lowerarm_twist_01_${s.toLowerCase()}`,
});

const rigify = (prefix: string): Convention => ({
  trunk: [
    `${prefix}spine`,
    [1, 2, 3].map((at) => `${prefix}spine00${at}`),
    [4, 5].map((at) => `${prefix}spine00${at}`),
    `${prefix}spine006`,
  ],
  limbs: (s) => words('shoulder upper_arm forearm hand thigh shin foot toe').map((part) => prefix + part + s),
  finger: (s, finger, joint) => `${prefix}${finger ? 'f_' : ''}${fingerName(finger)}0${joint}${s}`,
  metacarpal: (s, finger) => `${prefix}palm0${finger}${s}`,
  twist: (s) => `${prefix}forearm${s}001`,
});

const plain = (trunk: string, limbs: (s: string) => string): Convention => {
  const [hips, ...rest] = words(trunk);
  return { trunk: [hips!, rest.slice(0, -2), [rest.at(-2)!], rest.at(-1)!], limbs: (s) => words(limbs(s)) };
};
const each = (parts: string, name: (part: string) => string) => words(parts).map(name).join(' ');

export const CONVENTIONS = {
  mixamo: mixamo('mixamorig'),
  readyPlayerMe: mixamo(''),
  sketchfab: mixamo('mixamorig7', '_012'),
  motionBuilder: { ...mixamo('Actor1'), metacarpal: (s, finger) => `Actor1${SIDE[s]}Hand${upper(fingerName(finger))}` },
  unreal4: unreal(3, 1),
  unreal5: { ...unreal(5, 2), metacarpal: (s, finger) => `${fingerName(finger)}_metacarpal_${s.toLowerCase()}` },
  rigify: rigify('DEF-'),
  metarig: rigify(''),
  vroid: {
    trunk: ['J_Bip_C_Hips', words('J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_UpperChest'), ['J_Bip_C_Neck'], 'J_Bip_C_Head'],
    limbs: (s) =>
      words('Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase').map((part) => `J_Bip_${s}_${part}`),
    finger: (s, finger, joint) => `J_Bip_${s}_${upper(fingerName(finger, 'little'))}${joint}`,
  },
  unity: {
    trunk: ['Hips', ['Spine', 'Chest'], ['Neck'], 'Head'],
    limbs: (s) => words('Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot Toes').map((part) => SIDE[s] + part),
    finger: (s, finger, joint) =>
      `${SIDE[s]}_${upper(fingerName(finger, 'little'))}_${words('Proximal Intermediate Distal')[joint - 1]}`,
  },
  characterCreator: {
    trunk: [
      'CC_Base_Hip',
      words('CC_Base_Waist CC_Base_Spine01 CC_Base_Spine02'),
      words('CC_Base_NeckTwist01 CC_Base_NeckTwist02'),
      'CC_Base_Head',
    ],
    limbs: (s) => words('Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase').map((part) => `CC_Base_${s}_${part}`),
    finger: (s, finger, joint) => `CC_Base_${s}_${upper(fingerName(finger, 'pinky', 'mid'))}${joint}`,
    twist: (s) => `CC_Base_${s}_ForearmTwist01`,
  },
  biped: {
    trunk: ['Bip01_Pelvis', ['Bip01_Spine', 'Bip01_Spine1'], ['Bip01_Neck'], 'Bip01_Head'],
    limbs: (s) => words('Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0').map((part) => `Bip01_${s}_${part}`),
    finger: (s, finger, joint) => `Bip01_${s}_Finger${finger}${joint - 1 || ''}`,
  },
  cmu: plain('Hips LowerBack Spine Spine1 Neck Head', (s) =>
    each('Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase', (part) => SIDE[s] + part),
  ),
  biovision: plain('Hips Chest Chest2 Neck Head', (s) =>
    each('Collar Shoulder Elbow Wrist Hip Knee Ankle Toe', (part) => SIDE[s] + part),
  ),
  poser: plain('hip abdomen chest neck head', (s) =>
    each('Collar Shldr ForeArm Hand Thigh Shin Foot Toe', (part) => s.toLowerCase() + part),
  ),
  acclaim: plain('root lowerback upperback thorax lowerneck head', (s) =>
    each('clavicle humerus radius wrist femur tibia foot toes', (part) => s.toLowerCase() + part),
  ),
  smpl: plain('pelvis spine1 spine2 spine3 neck head', (s) =>
    each('collar shoulder elbow wrist hip knee ankle foot', (part) => `${SIDE[s].toLowerCase()}_${part}`),
  ),
  blender: plain('hips spine neck head', (s) =>
    each('shoulder upperarm lowerarm hand upperleg lowerleg foot toes', (part) => part + s.toLowerCase()),
  ),
} satisfies Record<string, Convention>;
