import type { Object3D } from 'three';
import { checkOptionNames, describe } from '../base/index.js';
import {
  type Adapter,
  adapters,
  checkObject,
  type Follower,
  type NodeTest,
  originals,
  type Roots,
  type ShownSender,
} from '../three/index.js';
import { type BlendShape, isNamedShape, listBlendShapes, nameShapes } from './blend-shapes.js';
import type { HumanoidBones } from './bone-finder.js';
import { carryHelpers } from './helper-bones.js';
import { type Humanoid, studyHumanoid } from './humanoid.js';
import { OwnNodes } from './own-nodes.js';
import { Retargeter } from './retargeter.js';
import { signatureOf, unitOfSameModel } from './signature.js';
import { boneAbove, type HumanoidBone } from './standard-bones.js';

/** What `adaptHumanoid` takes. */
export interface HumanoidOptions {
  /** The bones that cannot be found by their names, such as `{ hips: 'Bone_01' }`. */
  readonly bones?: HumanoidBones;
}

/** The `bones` option that each model was adapted with. A model is adapted once, so a later call cannot change them. */
const givenBones: WeakMap<Object3D, HumanoidBones> = /* @__PURE__ */ new WeakMap();

/**
 * Makes a model travel as the standard humanoid with its blend shapes, so that any humanoid can show any other. Returns
 * `object`: publish it, or return it from `spawn`. Throws an error that names any required bones that it cannot find.
 */
export function adaptHumanoid<Model extends Object3D>(object: Model, options: HumanoidOptions = {}): Model {
  if (!object?.isObject3D && (object as { humanoid?: unknown })?.humanoid) {
    throw new TypeError('object is a VRM, and not an Object3D: use adaptVrm from posewire/vrm');
  }
  const model = checkObject('object', object);
  const { bones } = checkOptionNames('adaptHumanoid', options, { bones: true });
  if (!adapters.has(model)) {
    adapters.set(model, new HumanoidAdapter(studyHumanoid(model, bones)));
    givenBones.set(model, { ...bones });
  } else if (!isAmong(bones ?? {}, givenBones.get(model) ?? {})) {
    throw new RangeError(
      `model ${describe(model.name)} is adapted already, with other bones: give them the first time`,
    );
  }
  return object;
}

function isAmong(bones: HumanoidBones, earlier: HumanoidBones): boolean {
  return Object.entries(bones).every(([bone, node]) => node === undefined || node === earlier[bone as HumanoidBone]);
}

class HumanoidAdapter implements Adapter {
  readonly standIn: Object3D;
  readonly joints = new Map<Object3D, Object3D>();
  readonly frames: ReadonlyMap<Object3D, Object3D>;
  readonly size: number;
  readonly signature: string;
  readonly #humanoid: Humanoid;
  readonly #ownNodes: OwnNodes;
  /** The nodes that may have morph targets, those by name, and the stand-in's weight for each. */
  #nodes: Object3D[] = [];
  #shapes: BlendShape[] = [];
  readonly #weights: number[] = [];

  constructor(humanoid: Humanoid) {
    const { body } = (this.#humanoid = humanoid);
    this.standIn = Object.assign(body.standIn, { morphTargetInfluences: this.#weights });
    this.frames = body.frames;
    this.size = body.build.size;
    this.signature = signatureOf(humanoid);
    this.joints.set(body.model, body.standIn);
    for (const [bone, node] of body.build.bones) this.joints.set(node, body.standIns.get(bone)!);
    originals.set(body.standIn, body.model);
    const { bones } = body.build;
    for (const [bone, standIn] of body.standIns)
      originals.set(standIn, bones.get(bone) ?? bones.get(boneAbove(bone, bones)!)!);
    this.#ownNodes = new OwnNodes(humanoid, this.joints);
  }

  prepare(roots: Roots, isMasked?: NodeTest): void {
    const { model, build } = this.#humanoid.body;
    this.#nodes = [model, ...build.bones.values(), ...this.#ownNodes.list(roots, isMasked ?? (() => false))];
    this.#listShapes(this.#nodes);
    if (isMasked) this.#ownNodes.keepIf(this.isOutgrown());
  }

  read(): void {
    this.#humanoid.body.read();
    this.#ownNodes.read();
    this.#shapes.forEach(({ weight }, index) => (this.#weights[index] = weight));
  }

  isOutgrown(): boolean {
    return !this.#ownNodes.areSent && (this.#ownNodes.haveMoved() || this.#shapes.some(({ isSplit }) => isSplit));
  }

  follow(sender: ShownSender): Follower {
    const { body, reference } = this.#humanoid;
    const { driven, isMasked } = sender;
    const senderUnit = unitOfSameModel(this.signature, sender.signature);
    const isSameModel = senderUnit !== undefined;
    const retargeter = new Retargeter(body, sender, senderUnit);
    const isFree = (node: Object3D): boolean => !isMasked(this.joints.get(node) ?? node);
    const others = isSameModel
      ? this.#ownNodes.follow(sender, retargeter.frameOf)
      : carryHelpers(body, reference, isFree);
    const { writeRoot, writeRest } = retargeter.createFollower(others);

    // A mesh that travels by itself has its own weights already.
    const travels = new Set(isSameModel ? others.map(({ link }) => link.node) : []);
    const meshes = driven.has(this.standIn) ? this.#nodes.filter((node) => isFree(node) && !travels.has(node)) : [];
    const isSent = this.#listShapes(meshes, isSameModel ? sender.shapes : sender.shapes.filter(isNamedShape));
    const shapes = this.#shapes.flatMap((shape, index) => (isSent[index] ? [{ shape, index }] : []));
    const weights = this.#weights;
    return {
      writeRoot,
      writeRest() {
        writeRest();
        for (const { shape, index } of shapes) shape.weight = weights[index]!;
      },
    };
  }

  settle(): void {}

  #listShapes(nodes: Object3D[], senderNames?: readonly string[]): boolean[] {
    this.#shapes = listBlendShapes(nodes);
    this.#weights.splice(0, Infinity, ...this.#shapes.map(({ weight }) => weight));
    return nameShapes(
      this.standIn,
      this.#shapes.map(({ name }) => name),
      senderNames,
    );
  }
}
