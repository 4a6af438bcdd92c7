import type { Object3D } from 'three';
import { isCell, type Parent } from '../room/index.js';
import { cellNode } from './far-cell.js';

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

/** What avatars can be relative to on this screen: the origin, anchors and each other. */
export class Stage {
  readonly anchors = new Map<string, Object3D>();
  readonly actors = new Map<string, Actor>();
  /** Each avatar by its object. */
  readonly roots = new Map<Object3D, Actor>();
  readonly origin: Object3D | undefined;

  constructor(origin: Object3D | undefined) {
    this.origin = origin;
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

  /** A parent's node on this screen: null for the world, and undefined when it is not here. */
  find(parent: Parent): Object3D | null | undefined {
    if (!parent) return this.origin ?? null;
    if (isCell(parent)) return cellNode(parent, this.origin);
    return 'anchor' in parent ? this.anchors.get(parent.anchor) : this.actors.get(parent.avatar)?.nodeOf(parent.bone);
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
