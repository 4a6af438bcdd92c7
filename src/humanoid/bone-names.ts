import type { Side } from './standard-bones.js';

/** What skeletons call each part, the surest word first. One word may name different parts in different skeletons. */
export const TERMS = {
  hips: ['hips', 'hip', 'pelvis'],
  spine: [
    'spine',
    'chest',
    'upperchest',
    'abdomen',
    'waist',
    'torso',
    'back',
    'lowerback',
    'upperback',
    'thorax',
    'ribcage',
  ],
  neck: ['neck', 'necktwist', 'lowerneck'],
  head: ['head'],
  jaw: ['jaw', 'jawroot', 'lowerjaw'],
  Eye: ['eye'],
  Shoulder: ['clavicle', 'collar', 'collarbone', 'shoulder'],
  UpperArm: ['upperarm', 'uparm', 'armupper', 'shldr', 'humerus', 'bicep', 'arm', 'shoulder'],
  LowerArm: ['lowerarm', 'forearm', 'lowarm', 'armlower', 'radius', 'elbow'],
  Hand: ['hand', 'wrist'],
  UpperLeg: ['upperleg', 'upleg', 'legupper', 'thigh', 'femur', 'hip', 'leg'],
  LowerLeg: ['lowerleg', 'lowleg', 'leglower', 'calf', 'shin', 'tibia', 'leg', 'knee'],
  Foot: ['foot', 'ankle'],
  Toes: ['toebase', 'toes', 'ball', 'toe', 'foot'],
  Thumb: ['thumb'],
  Index: ['index'],
  Middle: ['middle', 'mid'],
  Ring: ['ring'],
  Little: ['little', 'pinky', 'pinkie'],
} as const;

export type Part = keyof typeof TERMS;

/** A node's name, taken apart. */
export interface BoneName {
  /** One of `TERMS`. */
  readonly term: string;
  readonly side: Side | undefined;
  /** The first number after the term. */
  readonly number: number | undefined;
  /** Whether it says that it lies in the palm. */
  readonly isMetacarpal: boolean;
}

const KNOWN = new Set<string>(Object.values(TERMS).flat());
/** Words that mark a bone which helps another, or a tip. */
const HELPER = /^(ik|pole|target|ctrl|mch|twist|roll|end|nub|tip|normalized)$/;
/** Words after a term that do not change which part it is. */
const FILLER = /^(\d+|bend|bind|bone|c|def|finger|j|jnt|joint|m|upper|lower|metacarpal|proximal|intermediate|distal)$/;
const SIDE = /^(left|right|l|r)$/;
/** A name in lower case has its side run in, as in `lefthand`, `lfemur` and `handl`. */
const RUN_IN_SIDES = [/^(?<mark>left|right|l|r)(?<term>.+)/, /^(?<term>.+?)(?<mark>left|right|l|r)$/];
const isKnown = (groups: Record<string, string> | undefined): boolean => KNOWN.has(groups?.term ?? '');
/** 3ds Max numbers the fingers, in this order, and their joints by a second digit. */
const NUMBERED_FINGERS = ['thumb', 'index', 'middle', 'ring', 'little'];

/**
 * Reads a name such as `mixamorigLeftHandIndex1`, `index_01_l`, `DEF-f_index01L` or `CC_Base_L_Index1`. Whatever comes
 * before the term is a prefix. Undefined for a helper, and for a name with no known term.
 */
export function readBoneName(name: string): BoneName | undefined {
  const all = (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase());
  // Character Creator's neck is called NeckTwist.
  if (all.some((word, index) => HELPER.test(word) && all[index - 1] + word !== 'necktwist')) return undefined;
  const side = all.findLast((word) => SIDE.test(word));
  const words = all.filter((word) => !SIDE.test(word));
  const isMetacarpal = /metacarpal|inhand/.test(words.join(''));

  let last = words.length;
  while (last > 0 && FILLER.test(words[last - 1]!)) last--;
  const digits = words.slice(last).find((word) => /\d/.test(word));
  const found = (term: string, mark: string | undefined, number = digits): BoneName => ({
    term,
    side: mark === undefined ? undefined : mark.startsWith('l') ? 'left' : 'right',
    number: number === undefined ? undefined : Number(number),
    isMetacarpal,
  });

  // The longest run of words wins, so that a `fore arm` is not an `arm`.
  for (let start = 0; start < last; start++) {
    for (let end = words.length; end >= last; end--) {
      const run = words.slice(start, end).join('');
      if (KNOWN.has(run)) return found(run, side);
      const { mark, term } = (side ? [] : RUN_IN_SIDES.map((form) => form.exec(run)?.groups)).find(isKnown) ?? {};
      if (term) return found(term, mark);
    }
  }
  const code = words.includes('finger') ? words[words.indexOf('finger') + 1] : undefined;
  const finger = NUMBERED_FINGERS[Number(code?.[0])];
  return finger ? found(finger, side, `${Number(code!.slice(1)) + 1}`) : undefined;
}
