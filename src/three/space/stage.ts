import type { Matrix4, Object3D } from 'three';
import { isCell, type Parent } from '../../room/index.js';
import { cellFrame } from './far-cell.js';
import type { RoomSpace } from './room-space.js';

/** An avatar, local or remote, as something that another can ride. */
export interface Actor {
  readonly id: string;
  /** Who sends it. Undefined for this player. */
  readonly peer?: string;
  /** The bone that moves this very node, if one does. */
  boneOf(node: Object3D): number | undefined;
  /** The node of a bone, posed for this frame. */
  nodeOf(bone: number): Object3D | undefined;
}

/** A longer chain of riders is posed in parts, each a frame behind the last, so that it cannot overflow the stack. */
const MAX_RIDER_DEPTH = 32;
let riderDepth = 0;

/** Poses an avatar or a prop ahead of its turn, because something that rides it needs its place. */
export function poseMount(mount: { show(): void }): void {
  if (riderDepth >= MAX_RIDER_DEPTH) return;
  riderDepth++;
  try {
    mount.show();
  } finally {
    riderDepth--;
  }
}

/** What avatars can be relative to on this screen: the room's space, anchors and each other. */
export class Stage {
  readonly anchors = new Map<string, Object3D>();
  readonly actors = new Map<string, Actor>();
  /** Each avatar by its object. */
  readonly roots = new Map<Object3D, Actor>();
  readonly space: RoomSpace;

  constructor(space: RoomSpace) {
    this.space = space;
  }

  /** The nearest anchor or bone from `start` upwards, or null for the world. `rider` cannot ride itself. */
  parentAt(start: Object3D | null, rider: Actor): Parent {
    for (let node = start; node; node = node.parent) {
      const actor = this.roots.get(node);
      if (actor === rider) return this.parentAt(node.parent, rider);
      if (!actor) continue;
      for (let near = start; near && near !== node.parent; near = near.parent) {
        const bone = actor.boneOf(near);
        const parent = this.#anchorAt(near) ?? (bone === undefined ? null : { avatar: actor.id, bone });
        if (parent) return parent;
      }
    }
    for (let node = start; node; node = node.parent) {
      const parent = this.#anchorAt(node);
      if (parent) return parent;
    }
    return null;
  }

  /** An anchor's or a bone's node, if it is on this screen. Finding one poses its avatar, which may call the game. */
  nodeOf(parent: Parent): Object3D | undefined {
    if (!parent) return undefined;
    return 'anchor' in parent ? this.anchors.get(parent.anchor) : this.actors.get(parent.avatar)?.nodeOf(parent.bone);
  }

  /** From a parent's space to the room's. Undefined when it is not on this screen. */
  frameOf(parent: Parent, out: Matrix4): Matrix4 | undefined {
    if (!parent) return out.identity();
    if (isCell(parent)) return cellFrame(parent, out);
    const node = this.nodeOf(parent);
    return node && this.space.frameOf(node, out);
  }

  /** Whether a parent is shown at the same moment as the avatars of `peer`. */
  isOnTimeline(parent: Parent, peer: string): boolean {
    return !parent || isCell(parent) || ('avatar' in parent && this.actors.get(parent.avatar)?.peer === peer);
  }

  #anchorAt(node: Object3D): Parent {
    for (const [anchor, object] of this.anchors) if (object === node) return { anchor };
    return null;
  }
}
