import type { Object3D, Vector3 } from 'three';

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
  /** Copies the model's pose to the stand-in. */
  read(): void;
  /** Copies the stand-in's pose to the model, for the nodes in `driven`. */
  write(driven: ReadonlySet<Object3D>, senderSize: number): void;
  /** Called after a teleport, so that what is simulated locally does not trail across the map. */
  settle(): void;
}

/** The adapter of each model that has one, by the model's root. */
export const adapters: WeakMap<Object3D, Adapter> = /* @__PURE__ */ new WeakMap();

/** What an adapter is told of the rig that it is about to show. */
export interface AdaptedSender {
  /** The `size` and `signature` of the sender's adapter. */
  readonly size: number;
  readonly signature: string;
  /** The stand-in nodes that poses will be written to. */
  readonly driven: ReadonlySet<Object3D>;
  /** A stand-in node's position in the sender's rest pose. */
  offsetOf(node: Object3D): Vector3 | undefined;
}

/** Copies the stand-in's pose to the model, for one sender. */
export interface Follower {
  writeRoot(): void;
  writeRest(): void;
}
