import { type Camera, Matrix4, type Mesh, Object3D } from 'three';
import {
  localTransform,
  type NodeTest,
  originals,
  OWN_NODE_MARK,
  type Roots,
  setLocalTransform,
  type ShownSender,
  type Transform,
} from '../three/index.js';
import { createStandIn } from './body.js';
import { transformOf } from './frames.js';
import type { Humanoid } from './humanoid.js';
import { type Frame, Link } from './link.js';
import type { Step } from './retargeter.js';
import type { HumanoidBone } from './standard-bones.js';

/** Exporters leave this much noise between a bone and its bind pose: in radians, and as a share of a length or a scale. */
const NOISE = 1e-4;
/** A rig keeps only the end of a long name, and the mark must stay on. */
const NAME_LENGTH = 56;

interface OwnNode {
  readonly node: Object3D;
  readonly standIn: Object3D;
  /** Where every copy of the model has it, until it is told otherwise. Undefined for one that the game has added. */
  readonly rest: Transform | undefined;
  link: Link;
}

/**
 * A model's nodes beyond the standard bones: twist bones, hair, meshes, a sword. They mean nothing to another model, and
 * most never move. So they travel only once one has, under names that only a copy of the same model matches.
 */
export class OwnNodes {
  readonly #humanoid: Humanoid;
  readonly #joints: Map<Object3D, Object3D>;
  readonly #standard: ReadonlyMap<Object3D, HumanoidBone>;
  #all = new Map<Object3D, OwnNode>();
  /** Those that are in the stand-in's tree, and those that would be sent if one moved. */
  #listed: OwnNode[] = [];
  #watched: OwnNode[] = [];
  #areSent = false;

  /** It keeps its nodes in the adapter's `joints` while they are listed. */
  constructor(humanoid: Humanoid, joints: Map<Object3D, Object3D>) {
    this.#humanoid = humanoid;
    this.#joints = joints;
    this.#standard = new Map([...humanoid.body.build.bones].map(([bone, node]) => [node, bone]));
  }

  /** Follows the model's tree, and puts every node in the stand-in's. Returns them, less those that are masked. */
  list(roots: Roots, isMasked: NodeTest): Object3D[] {
    const { body } = this.#humanoid;
    for (const { node, standIn } of this.#all.values()) {
      standIn.removeFromParent();
      this.#joints.delete(node);
    }
    const known = this.#all;
    this.#all = new Map();
    const visit = (node: Object3D): void => {
      const isLocal = ((node as Camera).isCamera || /Audio/.test(node.type)) && node.children.length === 0;
      if (roots.has(node) || isLocal) return;
      if (!this.#standard.has(node)) this.#add(node, known.get(node));
      node.children.forEach(visit);
    };
    body.model.children.forEach(visit);
    this.#listed = [...this.#all.values()];
    this.#watched = this.#listed.filter(({ standIn }) => !isMasked(standIn));
    return this.#watched.map(({ node }) => node);
  }

  /** Follows `list`, and takes the nodes out of the stand-in's tree again unless they are needed now or ever have been. */
  keepIf(areNeeded: boolean): void {
    this.#areSent ||= areNeeded;
    if (this.#areSent) return;
    for (const { standIn } of this.#listed) standIn.removeFromParent();
    this.#listed = [];
  }

  get areSent(): boolean {
    return this.#areSent;
  }

  /** Whether any is hidden, or away from where a copy of the model would have it. */
  haveMoved(): boolean {
    return this.#watched.some(({ node, rest }) => {
      if (!rest) return true;
      const { position, quaternion, scale } = localTransform(node);
      const dot = quaternion.dot(rest.quaternion);
      const isTurned = 1 - (dot * dot) / quaternion.lengthSq() > NOISE * NOISE;
      const isMoved = position.distanceTo(rest.position) > NOISE * (rest.position.length() + 0.1);
      return !node.visible || isTurned || isMoved || scale.distanceTo(rest.scale) > NOISE * rest.scale.length();
    });
  }

  read(): void {
    for (const { link, standIn } of this.#listed) link.read(standIn);
  }

  /** For a sender with the same model: a step for each node that it sends. Bones that it does not send are at rest. */
  follow({ driven, isMasked }: ShownSender, frameOf: (bone: HumanoidBone | undefined) => Frame): Step[] {
    return this.#listed.flatMap(({ node, standIn, rest }) => {
      if (!driven.has(standIn)) {
        if (rest && 'isBone' in node && !isMasked(standIn)) setLocalTransform(node, rest);
        return [];
      }
      const link = this.#linkOf(node, frameOf);
      return [{ link, write: () => link.write(standIn.quaternion, standIn.position, standIn.scale) }];
    });
  }

  #add(node: Object3D, known: OwnNode | undefined): void {
    const link = this.#linkOf(node, (bone) => this.#humanoid.body.frameOf(bone));
    const own = known ?? { node, standIn: this.#createStandIn(node), rest: this.#restOf(node), link };
    own.link = link;
    this.#joints.get(node.parent!)!.add(own.standIn);
    this.#joints.set(node, own.standIn);
    this.#all.set(node, own);
  }

  #createStandIn(node: Object3D): Object3D {
    const name = `${OWN_NODE_MARK}${this.#humanoid.reference.hash} ${node.name.slice(-NAME_LENGTH)}`;
    const standIn = createStandIn(new Object3D(), name, node);
    originals.set(standIn, node);
    for (const key of ['morphTargetInfluences', 'morphTargetDictionary'] as const) {
      Object.defineProperty(standIn, key, { get: () => (node as Mesh)[key] });
    }
    return standIn;
  }

  #restOf(node: Object3D): Transform | undefined {
    const { locals, bindPose } = this.#humanoid.reference;
    if (!locals.has(node)) return undefined;
    const { position, quaternion, scale } = localTransform(node);
    // A skin does not say where its topmost bones are, nor which axis a mirrored one flips.
    const isTopmost = bindPose?.matrices.has(node) && !bindPose.matrices.has(node.parent!);
    if (!isTopmost && Math.min(...scale) >= 0) return transformOf(locals.get(node)!);
    return { position: position.clone(), quaternion: quaternion.clone().normalize(), scale: scale.clone() };
  }

  /** A child of a standard bone or of the root is sent in its parent's standard axes. Any other node is sent as it is. */
  #linkOf(node: Object3D, frameOf: (bone: HumanoidBone | undefined) => Frame): Link {
    const { model } = this.#humanoid.body;
    const parent = node.parent!;
    const isStandard = parent === model || this.#standard.has(parent);
    const base = isStandard ? frameOf(this.#standard.get(parent)) : { node: parent, axes: new Matrix4() };
    return new Link(model, base, { node, axes: new Matrix4() });
  }
}
