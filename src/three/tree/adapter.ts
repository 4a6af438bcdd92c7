import type { Object3D, Vector3 } from 'three';
import type { Roots } from './tree-walk.js';

/** Shows a model to the plugin as another tree, so that models built in different ways can share one rig. */
export interface Adapter {
  /** The tree that takes the model's place. */
  readonly standIn: Object3D;
  /** For each node of the model that has one, the stand-in node that moves it. */
  readonly joints: ReadonlyMap<Object3D, Object3D>;
  /** For stand-in nodes, an object that lies where the model's own joint does and has the stand-in's axes. */
  readonly frames: ReadonlyMap<Object3D, Object3D>;
  /** A measure of the model that travels with its rig, to fit a pose to other proportions. */
  readonly size: number;
  /** Travels too, so that a copy of the same model can tell. Empty for a model that has only its stand-in to show. */
  readonly signature: string;
  /** Brings the stand-in's tree up to date with the model's. `isMasked` is given when it is to be sent. */
  prepare(roots: Roots, isMasked?: NodeTest): void;
  /** Copies the model's pose to the stand-in. */
  read(): void;
  /** Whether the model now does something that the stand-in's tree cannot carry until it is prepared again. */
  isOutgrown(): boolean;
  follow(sender: ShownSender): Follower;
  /** Called after a teleport, so that what is simulated locally does not trail across the map. */
  settle(): void;
}

export type NodeTest = (node: Object3D) => boolean;

/** What an adapter is told of the rig that it is about to show. */
export interface AdaptedSender {
  /** The `size` and `signature` of the sender's adapter. */
  readonly size: number;
  readonly signature: string;
  /** The stand-in nodes that poses will be written to. */
  readonly driven: ReadonlySet<Object3D>;
  /** A stand-in node's position in the sender's rest pose, at the scale of the stand-in's root. */
  offsetOf(node: Object3D): Vector3 | undefined;
}

/** The same, with what only a screen knows. */
export interface ShownSender extends AdaptedSender {
  /** The names of the morph targets that the stand-in's root has on the sender. */
  readonly shapes: readonly string[];
  readonly isMasked: NodeTest;
}

/** Copies the stand-in's pose to the model, for one sender. */
export interface Follower {
  writeRoot(): void;
  writeRest(): void;
}

/** The adapter of each model that has one, by the model's root. */
export const adapters: WeakMap<Object3D, Adapter> = /* @__PURE__ */ new WeakMap();

/** For a stand-in node, the model's own node that masks know it by. */
export const originals: WeakMap<Object3D, Object3D> = /* @__PURE__ */ new WeakMap();

/** Starts the name of a bone that only the sender's own model has, and that no other misses. */
export const OWN_NODE_MARK = '~';
