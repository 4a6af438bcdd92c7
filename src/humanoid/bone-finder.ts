import type { Bone, Object3D } from 'three';
import { describe } from '../base/index.js';
import { isSkinned, plainName } from '../three/index.js';
import { type BoneName, type Part, readBoneName, TERMS } from './bone-names.js';
import { descendants, isBelow, lineage } from './lineage.js';
import {
  type BoneMap,
  type Finger,
  fingerOf,
  FINGERS,
  type HumanoidBone,
  PARENTS,
  REQUIRED,
  type Side,
  SIDES,
} from './standard-bones.js';

/**
 * Says which of a model's nodes each standard bone is. Give the node's name, the node itself, or null if the model has
 * no such bone.
 */
export type HumanoidBones = { readonly [Name in HumanoidBone]?: string | Object3D | null };

/** Finds as many of a model's standard bones as it can. Those in `given` are taken as they are. */
export function findBones(model: Object3D, given: HumanoidBones = {}): BoneMap<Object3D> {
  const nodes = descendants(model);
  const chosen = resolveBones(given, nodes);
  // A Rigify export has controls of the same names beside the bones that deform, and meshes are often named for parts.
  const pools = [
    nodes.filter(({ name }) => /^DEF[-_]/.test(name)),
    nodes.filter((node) => (node as Bone).isBone),
    nodes.filter((node) => !isSkinned(node)),
  ];
  let best: BoneMap<Object3D> = new Map();
  for (const pool of pools) {
    const found = new BoneSearch(model, pool, chosen).run();
    if (missingBones(found).length < missingBones(best).length) best = found;
    if (missingBones(best).length === 0) break;
  }
  return best;
}

/** The required bones that are not among these. */
export function missingBones(bones: BoneMap<Object3D>): HumanoidBone[] {
  return REQUIRED.filter((bone) => !bones.has(bone));
}

function resolveBones(given: HumanoidBones, nodes: Object3D[]): BoneMap<Object3D | null> {
  if (typeof given !== 'object' || given === null || Symbol.iterator in given) {
    throw new TypeError(`bones must be an object such as { hips: 'Pelvis' }, got ${describe(given)}`);
  }
  const chosen = new Map<HumanoidBone, Object3D | null>();
  for (const [bone, value] of Object.entries(given) as [HumanoidBone, HumanoidBones['hips']][]) {
    if (!PARENTS.has(bone)) {
      throw new RangeError(`bones has ${describe(bone)}, which is not a standard bone such as hips or leftUpperArm`);
    }
    if (value === undefined) continue;
    // Loaders take the punctuation out of names.
    const plain = typeof value === 'string' && plainName(value);
    const node =
      nodes.find((each) => each === value || each.name === value) ??
      nodes.find(({ name }) => plainName(name) === plain);
    if (!node && value !== null) {
      throw new RangeError(`bones.${bone} is ${describe(value)}, and the model has no such node`);
    }
    const twin = node && [...chosen].find(([, other]) => other === node);
    if (twin) throw new RangeError(`bones.${bone} and bones.${twin[0]} are both ${describe(node.name)}`);
    chosen.set(bone, node ?? null);
  }
  return chosen;
}

/** One look through a pool of nodes. Names say what a node may be, and its place in the tree settles the rest. */
class BoneSearch {
  readonly #model: Object3D;
  readonly #names = new Map<Object3D, BoneName>();
  readonly #found: Map<HumanoidBone, Object3D | null>;

  constructor(model: Object3D, pool: Object3D[], chosen: BoneMap<Object3D | null>) {
    this.#model = model;
    this.#found = new Map(chosen);
    for (const node of pool) {
      // For a bone that several meshes share, three's FBX loader nests copies of it.
      const name = node.name === node.parent!.name ? undefined : readBoneName(node.name);
      if (name) this.#names.set(node, name);
    }
  }

  run(): BoneMap<Object3D> {
    for (const side of SIDES) this.#findLimbs(side);
    this.#findTrunk();
    const head = this.#get('head');
    const inHead = (node: Object3D): boolean => isBelow(node, head);
    this.#take('jaw', this.#named('jaw').find(inHead));
    for (const side of SIDES) {
      this.#take(`${side}Eye`, this.#named('Eye', side).find(inHead));
      for (const finger of FINGERS) this.#findFinger(side, finger);
    }
    return new Map([...PARENTS.keys()].flatMap((bone) => (this.#get(bone) ? [[bone, this.#get(bone)!]] : [])));
  }

  #findLimbs(side: Side): void {
    /** With both a wrist and a hand, or an ankle and a foot, the joint is the upper one. */
    const upper = (part: 'Hand' | 'Foot'): void => {
      const nodes = this.#named(part, side);
      this.#take(`${side}${part}`, nodes.findLast((node) => isBelow(nodes[0]!, node)) ?? nodes[0]);
    };
    /** Of the nodes that are named for `part`, prefers one that the `next` bone hangs from. */
    const above = (part: Part & ('Shoulder' | `${'Upper' | 'Lower'}${string}`), next: HumanoidBone): void => {
      const [nodes, below] = [this.#named(part, side), this.#get(next)];
      this.#take(`${side}${part}`, nodes.find((node) => below && isBelow(below, node)) ?? nodes[0]);
    };
    upper('Hand');
    above('LowerArm', `${side}Hand`);
    above('UpperArm', `${side}LowerArm`);
    above('Shoulder', `${side}UpperArm`);
    upper('Foot');
    // Some CMU captures have an `LHipJoint` in the pelvis, and below it the `LeftHip` that the thigh turns on.
    const hips = this.#named('UpperLeg', side).filter((node) => this.#names.get(node)!.term === 'hip');
    if (hips.length === 2 && hips[1]!.parent === hips[0]) this.#names.delete(hips[0]!);
    // A `leg` is the shin, unless it is the only name that the thigh can have.
    above('UpperLeg', `${side}Foot`);
    above('LowerLeg', `${side}Foot`);
    const toes = this.#inOrder(this.#named('Toes', side)).find((node) => isBelow(node, this.#get(`${side}Foot`)));
    this.#take(`${side}Toes`, toes);
  }

  #findTrunk(): void {
    const legs = SIDES.map((side) => this.#get(`${side}UpperLeg`));
    const hips = this.#named('hips');
    this.#take('head', this.#named('head')[0]);
    // Rigify numbers the whole trunk: `spine` is the hips, `spine.004` the neck, and the last the head.
    const numbered = this.#inOrder(this.#named('spine'));
    if (!this.#get('head') && hips.length === 0 && numbered.length >= 6) {
      this.#take('hips', numbered[0]);
      this.#take('neck', numbered[4]);
      this.#take('head', numbered.at(-1));
    }
    const fork = lineage(legs[0], this.#model).find((node) => legs[1] && isBelow(legs[1], node));
    const isFirstSpine = numbered[0] && this.#names.get(numbered[0])!.number === undefined;
    const isRigify = isFirstSpine && numbered[0]!.name.startsWith('DEF');
    this.#take('hips', hips[0] ?? (isRigify ? numbered[0] : fork));

    const head = this.#get('head');
    const necks = this.#inOrder(this.#named('neck'));
    this.#take('neck', necks.find((node) => head && isBelow(head, node)) ?? necks[0]);

    const top = this.#get('neck') ?? head;
    const shared = lineage(this.#get('hips'));
    const path = lineage(top?.parent, this.#model).filter((node) => !shared.includes(node) && this.#isFree(node));
    const named = this.#inOrder(this.#named('spine')).filter((node) => !shared.includes(node) && !isBelow(node, top));
    const spine =
      [named.filter((node) => path.includes(node)), named, path.reverse()].find(({ length }) => length) ?? [];
    // Any further bones stay between these three.
    const picks = spine.length > 3 ? [spine[0]!, spine[(spine.length - 1) >> 1]!, spine.at(-1)!] : spine;
    const open = (['spine', 'chest', 'upperChest'] as const).filter((bone) => !this.#found.has(bone));
    if (open.length === 3 || open.length === picks.length) open.forEach((bone, at) => this.#take(bone, picks[at]));
  }

  #findFinger(side: Side, finger: Finger): void {
    const hand = this.#get(`${side}Hand`);
    const inHand = (node: Object3D): boolean => isBelow(node, hand) || this.#names.get(node)!.side === side;
    const joints = fingerOf(side, finger);
    const isOurs = (node: Object3D): boolean => this.#isFree(node) || joints.some((bone) => this.#get(bone) === node);
    const [start, ...others] = [...this.#names.keys()].filter(
      (node) => termsOf(finger).includes(this.#names.get(node)!.term) && inHand(node) && isOurs(node),
    );
    if (!start) return;
    const chain = [start];
    for (const node of others) if (isBelow(node, chain.at(-1))) chain.push(node);
    if (finger !== 'Thumb' && this.#startsInPalm(chain)) chain.shift();
    joints.forEach((bone, at) => this.#take(bone, chain[at]));
  }

  /** Whether a finger's first bone is a metacarpal: by its name, by the next being number 1, or by its length. */
  #startsInPalm(chain: Object3D[]): boolean {
    const [first, second] = chain.map((node) => this.#names.get(node));
    if (first!.isMetacarpal) return true;
    if (first!.number === 1 || !second) return false;
    const isLong = chain[1]!.position.length() > chain[0]!.position.length();
    return first!.number === undefined && second.number === 1 ? true : chain.length > 3 && isLong;
  }

  /** The free nodes that are named for a part, the surest first. */
  #named(part: Part, side?: Side): Object3D[] {
    return termsOf(part).flatMap((term) =>
      [...this.#names]
        .filter(([node, name]) => name.term === term && name.side === side && this.#isFree(node))
        .map(([node]) => node),
    );
  }

  #inOrder(nodes: Object3D[]): Object3D[] {
    return [...this.#names.keys()].filter((node) => nodes.includes(node));
  }

  #get(bone: HumanoidBone): Object3D | undefined {
    return this.#found.get(bone) ?? undefined;
  }

  #isFree(node: Object3D): boolean {
    return ![...this.#found.values()].includes(node);
  }

  #take(bone: HumanoidBone, node: Object3D | undefined): void {
    if (node && !this.#found.has(bone) && this.#isFree(node)) this.#found.set(bone, node);
  }
}

const termsOf = (part: Part): readonly string[] => TERMS[part];
