import { type Object3D, Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, defineRig, type Pose, type Rig, RIG_LIMITS } from '../pose/index.js';
import type { Transform } from '../three/index.js';
import type { MorphWeights } from './morph-weights.js';
import type { ClipTracks, NodeTrack } from './node-tracks.js';

/** Exporters leave noise of about 1e-5 in scales that are meant to be constant. */
const SCALE_TOLERANCE = 2e-4;

/** A bone, or a node on the way to one. */
interface Link {
  readonly node: Object3D;
  readonly parent: Link | undefined;
  readonly rest: Transform;
  /** The part of its scale that is the same on all axes but for sign, and so folds exactly into the positions below it. */
  readonly ownFold: Vector3;
  /** The product of all the folds above it. */
  readonly foldAbove: Vector3;
  /** Its index in the rig, or -1 if it is folded into the bones below it. */
  bone: number;
  /** Scratch: first its own transform, then that relative to its parent in the rig. */
  readonly now: Transform;
}

function copyTransform({ position, quaternion, scale }: Transform): Transform {
  return { position: position.clone(), quaternion: quaternion.clone(), scale: scale.clone() };
}

/**
 * Turns a scene's bones into a rig in metres, and its tracks into poses. Nodes above and between bones, and constant
 * scale, are folded in. The rig carries scales only if some scale moves or differs between axes.
 */
export class SceneSkeleton {
  readonly rig: Rig;
  /** The node of each of the rig's bones. */
  readonly nodes: readonly Object3D[];
  readonly #weights: MorphWeights;
  readonly #links = new Map<Object3D, Link>();
  readonly #scales: boolean;

  /** `tracks` are those of all clips, so that one rig serves them all. */
  constructor(
    root: Object3D,
    bones: readonly Object3D[],
    tracks: readonly NodeTrack[],
    weights: MorphWeights,
    metresPerUnit: number,
  ) {
    this.#weights = weights;
    const needed = new Set(bones);
    for (const node of needed) if (node !== root) needed.add(node.parent!);
    root.traverse((node) => {
      if (needed.has(node)) this.#links.set(node, createLink(node, this.#links.get(node.parent!), metresPerUnit));
    });
    const scaled = this.#findScaled(tracks);
    const isBone = new Set(bones);
    const kept = [...this.#links.values()].filter(({ node }) => isBone.has(node) || scaled.has(node));
    if (kept.length > RIG_LIMITS.bones) {
      throw new Error(`it has ${kept.length} bones, and a rig may have at most ${RIG_LIMITS.bones}`);
    }
    kept.forEach((link, bone) => (link.bone = bone));
    const nearestBone = (link: Link | undefined): number =>
      !link ? -1 : link.bone < 0 ? nearestBone(link.parent) : link.bone;
    this.nodes = kept.map(({ node }) => node);
    this.#scales = scaled.size > 0;
    this.rig = defineRig({
      names: kept.map(({ node }) => node.name),
      parents: kept.map(({ parent }) => nearestBone(parent)),
      rest: this.poseAt({ moves: [], morphs: [] }, 0),
      weights: weights.names,
      scales: this.#scales,
    });
  }

  /** Whether a track has any effect on a pose. */
  isMovedBy(track: NodeTrack): boolean {
    return this.#links.has(track.node);
  }

  /** The pose that a clip's tracks give at a time. What they do not move is at rest. */
  poseAt({ moves, morphs }: ClipTracks, seconds: number): Pose {
    for (const { now, rest } of this.#links.values()) {
      now.position.copy(rest.position);
      now.quaternion.copy(rest.quaternion);
      now.scale.copy(rest.scale);
    }
    for (const track of moves) this.#links.get(track.node)?.now[track.property].fromArray(track.valueAt(seconds));
    const weightOffset = (this.#scales ? BONE_LENGTH + 3 : BONE_LENGTH) * this.nodes.length;
    const pose = new Float32Array(weightOffset + this.#weights.names.length);
    this.#weights.write(morphs, seconds, pose.subarray(weightOffset));
    for (const link of this.#links.values()) {
      const { position, quaternion, scale } = fold(link);
      if (link.bone < 0) continue;
      position.toArray(pose, BONE_LENGTH * link.bone);
      quaternion.toArray(pose, BONE_LENGTH * link.bone + 3);
      if (this.#scales) scale.toArray(pose, BONE_LENGTH * this.nodes.length + 3 * link.bone);
    }
    return pose;
  }

  /** The nodes whose scale is ever more than their fold. */
  #findScaled(tracks: readonly NodeTrack[]): Set<Object3D> {
    const scaled = new Set<Object3D>();
    const left = new Vector3();
    const check = ({ node, ownFold }: Link, scale: ArrayLike<number>): void => {
      left.fromArray(scale).divide(ownFold);
      takeHalfTurn(left);
      if (!isUnit(left)) scaled.add(node);
    };
    for (const link of this.#links.values()) check(link, link.rest.scale.toArray());
    for (const track of tracks) {
      const link = this.#links.get(track.node);
      if (link && track.property === 'scale') for (const time of track.times) check(link, track.valueAt(time));
    }
    return scaled;
  }
}

function isUnit({ x, y, z }: Vector3): boolean {
  return Math.max(Math.abs(x - 1), Math.abs(y - 1), Math.abs(z - 1)) <= SCALE_TOLERANCE;
}

function createLink(node: Object3D, parent: Link | undefined, metresPerUnit: number): Link {
  const axes = node.scale.toArray();
  const size = axes.map(Math.abs).sort((a, b) => a - b)[1] || 1;
  return {
    node,
    parent,
    rest: copyTransform(node),
    ownFold: new Vector3().fromArray(axes.map((axis) => (axis < 0 ? -size : size))),
    foldAbove: parent ? parent.foldAbove.clone().multiply(parent.ownFold) : new Vector3().setScalar(metresPerUnit),
    bone: -1,
    now: copyTransform(node),
  };
}

const halfTurn = /* @__PURE__ */ new Quaternion();

/** A scale that flips two axes is a half turn about the third. Makes such a scale positive, and returns the turn. */
function takeHalfTurn(scale: Vector3): Quaternion {
  const { x, y, z } = scale;
  if (x * y * z <= 0 || Math.min(x, y, z) > 0) return halfTurn.identity();
  scale.set(Math.abs(x), Math.abs(y), Math.abs(z));
  return halfTurn.set(Number(x > 0), Number(y > 0), Number(z > 0), 0);
}

/**
 * Pushes the constant scale F above a node down through its transform, by F·T·R·S = T'·R'·S·F. If its parent is no bone of
 * the rig, the parent's transform is then multiplied in.
 */
function fold({ now, parent, ownFold, foldAbove }: Link): Transform {
  const { x, y, z, w } = now.quaternion;
  const { x: fx, y: fy, z: fz } = foldAbove;
  now.position.multiply(foldAbove);
  now.quaternion.set(x * Math.sign(fy * fz), y * Math.sign(fx * fz), z * Math.sign(fx * fy), w).normalize();
  now.quaternion.multiply(takeHalfTurn(now.scale.divide(ownFold)));
  if (isUnit(now.scale)) now.scale.setScalar(1);
  if (parent && parent.bone < 0) {
    now.position.applyQuaternion(parent.now.quaternion).add(parent.now.position);
    now.quaternion.premultiply(parent.now.quaternion);
  }
  return now;
}
