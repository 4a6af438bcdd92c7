import type { Object3D, Skeleton } from 'three';
import { describe } from '../../base/index.js';
import type { Rig } from '../../pose/index.js';
import type { Mask } from '../api.js';
import type { Report } from '../report.js';
import type { Stage } from '../space/stage.js';
import { walk } from '../tree/tree-walk.js';
import { Model } from './model.js';
import { PoseWriter } from './pose-writer.js';
import { LEAST_SKELETON } from './skeleton-check.js';

/** How many unmatched names an error lists. */
const LISTED_NAMES = 12;
const USE_THE_ADAPTER = 'To show one humanoid on another, use adaptHumanoid from posewire/humanoid at both ends.';

/** An object from `spawn`, kept bound to its avatar's rig while either of the two changes. */
export class BoundObject {
  readonly object: Object3D;
  /** Undefined until `bind`, and after `unbind`. */
  writer: PoseWriter | undefined;
  readonly #stage: Stage;
  #model: Model;
  /**
   * When to look for changes to the tree. Games change it in their listeners, so it is checked at once after those, and
   * otherwise only now and then.
   */
  #treeCheck: 'now' | 'in-turn' = 'in-turn';
  /** Whether the object is hidden because there is nowhere to put it yet. */
  #isWaiting = false;

  constructor(object: Object3D, stage: Stage) {
    this.object = object;
    this.#stage = stage;
    this.#model = new Model(object, stage.roots);
  }

  /**
   * The writer for `rig` and the tree as it is now. `isOutdated` says that a new model is being spawned. A new rig then
   * belongs to that model and would mangle this one, so this one only follows the root.
   */
  bind(rig: Rig, mask: Mask | undefined, isOutdated: boolean): PoseWriter {
    if (this.#model.isStale(this.#treeCheck === 'now' || Boolean(this.writer?.unmatched.length))) this.readTree();
    this.#treeCheck = 'in-turn';
    if (this.writer?.rig === rig) return this.writer;
    const rootOnly = isOutdated && this.writer !== undefined;
    this.unbind();
    return (this.writer = new PoseWriter(rig, this.object, this.#stage, mask, rootOnly));
  }

  unbind(): void {
    this.writer?.release();
    this.writer = undefined;
  }

  /** Has the next `bind` look for changes to the tree. */
  expectChanges(): void {
    this.#treeCheck = 'now';
  }

  readTree(): void {
    const old = this.#model;
    old.release();
    this.#model = new Model(this.object, this.#stage.roots);
    this.unbind();
    // A mesh that was taken out of the tree never reaches `despawn`. If it is drawn again, three makes it a new texture.
    for (const skeleton of old.skeletons) if (!this.#model.skeletons.includes(skeleton)) skeleton.dispose();
  }

  setWaiting(isWaiting: boolean): void {
    if (isWaiting !== this.#isWaiting) this.object.visible = !(this.#isWaiting = isWaiting);
  }

  /** Says what keeps the object from showing the whole rig, if anything does. */
  reportMismatch({ unmatched, rig, rootOnly, isOtherSkeleton }: PoseWriter, report: Report): void {
    if (this.#model.hasOutsideBones) {
      report('outside-bones', 'has a skinned mesh whose bones are elsewhere: copy models with SkeletonUtils.clone');
    } else if (unmatched.length > 0 && !rootOnly) {
      const names =
        unmatched.slice(0, LISTED_NAMES).map(describe).join(', ') + (unmatched.length > LISTED_NAMES ? ', …' : '');
      const advice = isOtherSkeleton || unmatched.length >= LEAST_SKELETON ? `. ${USE_THE_ADAPTER}` : '';
      report(
        'unmatched-bones',
        `has ${unmatched.length} of ${rig.boneCount} nodes with no match here: ${names}${advice}`,
      );
    } else if (isOtherSkeleton) {
      report('different-skeleton', `has another skeleton than the object that shows it. ${USE_THE_ADAPTER}`);
    }
  }

  /** Leaves the object as three made it. */
  restore(): void {
    this.#model.release();
    this.setWaiting(false);
    this.unbind();
  }

  /** Restores the object, and leaves its riders in the scene. Returns the skeletons that it had. */
  release(): readonly Skeleton[] {
    const { object } = this;
    const { roots } = this.#stage;
    this.restore();
    const riders: Object3D[] = [];
    walk(object, roots, (node) => riders.push(...node.children.filter((child) => roots.has(child))));
    for (const rider of riders) object.parent?.attach(rider);
    return this.#model.skeletons;
  }
}
