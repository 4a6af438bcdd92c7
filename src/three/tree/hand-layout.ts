// three lays a tracked hand's joints side by side, so each one moves in every pose and costs a position as well as a
// rotation. Nested as fingers, they would only turn. But a receiver looks for a joint's match among the children of its
// parent's match, and would find none. So the nesting is done by extra nodes called links, which match nothing, and
// each joint hangs on its link without moving.
import { Object3D, Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';
import { createTransform, localTransform, type Transform } from '../space/transforms.js';
import { originals } from './adapter.js';
import { type Hand, JOINT_PARENTS, ownName } from './hand-joints.js';
import { isSkinned } from './mesh-reach.js';

const LINK_PREFIX = 'link to ';

/** A joint keeps its link, so that one rig can be compared with the next. */
const links = /* @__PURE__ */ new WeakMap<Object3D, Object3D>();
const result = /* @__PURE__ */ createTransform();
const [place, turn] = [/* @__PURE__ */ new Vector3(), /* @__PURE__ */ new Quaternion()];

export const isLink = (name: string | undefined): boolean => name?.startsWith(LINK_PREFIX) === true;

/** How a sender's hands are listed, where that is not as they hang in the scene. */
export class HandLayout {
  /** For each link and each joint on one: the joint whose place it has, and the joint that it is sent relative to. */
  readonly #places = new Map<Object3D, readonly [joint: Object3D, base: Object3D | undefined]>();
  readonly #added = new Map<Object3D, Object3D[]>();
  /** Nodes that are not listed under their own parents. */
  readonly #taken = new Set<Object3D>();

  constructor(hands: readonly Hand[], root: Object3D) {
    for (const hand of hands) {
      const { node, joints, copies } = hand;
      // Two hands repeat each other's joint names. To tell them apart, posewire 0.1.0 needs the named armature above
      // them when it has only the hands' meshes.
      const armature = hands.length > 1 ? copies[0]?.parent : undefined;
      const holder = armature?.name ? armature : node;
      // A single hand with no name is not nested, since posewire 0.1.0 would match a link to the hand itself.
      const isKnown = hands.length > 1 || node === root || node.name !== '';
      // A copy of a hand has lost its joints' names, and has only their order to go by.
      const isInOrder = node.children
        .filter((child) => joints.includes(child))
        .every((joint, at) => joint === joints[at]);
      if (isKnown && isInOrder) {
        if (holder !== node) this.#move(holder, node);
        this.#nest(joints, holder);
      }
      this.#leaveOutModel(hand);
    }
  }

  childrenOf(node: Object3D): Object3D[] {
    return [...node.children.filter((child) => !this.#taken.has(child)), ...(this.#added.get(node) ?? [])];
  }

  /** A node's transform relative to the one that it is listed under. Only valid until the next call. */
  transformOf(node: Object3D): Transform {
    const [joint, base] = this.#places.get(node) ?? [];
    if (!joint) return localTransform(node);
    const own = localTransform(joint);
    result.position.copy(own.position);
    result.quaternion.copy(own.quaternion).normalize();
    if (node === joint) result.scale.copy(own.scale);
    else result.scale.setScalar(1);
    if (base === joint) {
      result.position.setScalar(0);
      result.quaternion.identity();
    } else if (base) {
      const { position, quaternion } = localTransform(base);
      turn.copy(quaternion).normalize().invert();
      result.position.sub(position).applyQuaternion(turn);
      result.quaternion.premultiply(turn);
    }
    return result;
  }

  #nest(joints: readonly Object3D[], holder: Object3D): void {
    joints.forEach((joint, at) => {
      const base = joints[JOINT_PARENTS[at]!];
      const above = base ? links.get(base)! : holder;
      // Nothing hangs from a fingertip, so it needs no link of its own.
      const link = JOINT_PARENTS.includes(at) ? linkTo(joint) : undefined;
      if (link) {
        this.#add(above, link);
        this.#places.set(link, [joint, base]);
      }
      this.#move(joint, link ?? above);
      this.#places.set(joint, [joint, link ? joint : base]);
    });
  }

  /** What `XRHandModelFactory` puts in a hand follows the joints by itself. Anything that a game hung there stays. */
  #leaveOutModel({ node, joints, copies }: Hand): void {
    copies.forEach((copy, at) => {
      this.#taken.add(copy);
      this.#add(joints[at]!, ...copy.children);
    });
    const isModel = (part: Object3D): boolean => (part as { controller?: Object3D }).controller === node;
    const isFollower = (part: Object3D): boolean => {
      if (isSkinned(part))
        return !part.morphTargetInfluences && part.skeleton.bones.some((bone) => copies.includes(bone));
      return isModel(part) || ('isInstancedMesh' in part && isModel(part.parent!));
    };
    const prune = (part: Object3D): void => {
      const wrapped = part.children.length > 0 && !('geometry' in part);
      part.children.forEach(prune);
      const isEmpty = this.childrenOf(part).length === 0;
      if (isEmpty && (wrapped || isFollower(part))) this.#taken.add(part);
    };
    for (const child of node.children) if (!joints.includes(child)) prune(child);
  }

  #move(node: Object3D, parent: Object3D): void {
    this.#taken.add(node);
    this.#add(parent, node);
  }

  #add(parent: Object3D, ...children: Object3D[]): void {
    this.#added.set(parent, [...(this.#added.get(parent) ?? []), ...children]);
  }
}

function linkTo(joint: Object3D): Object3D {
  if (!links.has(joint)) {
    links.set(joint, Object.assign(new Object3D(), { name: LINK_PREFIX + ownName(joint) }));
    originals.set(links.get(joint)!, joint);
  }
  return links.get(joint)!;
}

/** Makes each bone on a link relative to what the topmost link hangs on, as it is in the scene. */
export function foldLinks({ names, parents }: Rig, pose: Pose): void {
  parents.forEach((parent, bone) => {
    if (!isLink(names[parent])) return;
    const [at, above] = [BONE_LENGTH * bone, BONE_LENGTH * parent];
    turn.fromArray(pose, above + 3);
    result.position.fromArray(pose, at).applyQuaternion(turn).add(place.fromArray(pose, above)).toArray(pose, at);
    result.quaternion
      .fromArray(pose, at + 3)
      .premultiply(turn)
      .toArray(pose, at + 3);
  });
}
