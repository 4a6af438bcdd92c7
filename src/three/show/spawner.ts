import type { Object3D, Skeleton } from 'three';
import { describe, explain } from '../../base/index.js';
import type { Avatar, PoseSyncOptions } from '../api.js';
import type { Report } from '../report.js';
import type { Stage } from '../space/stage.js';
import { freeTree, removeLabels, stopLoops } from '../tree/freeing.js';
import { checkObject } from '../tree/node-tree.js';

/**
 * - `unseen`: before the avatar's first frame, when there is no pose to give an object.
 * - `due`: the next frame calls `spawn`.
 * - `awaited`: the last call of `spawn` has given nothing yet, or has failed.
 * - `answered`: it has given an object, or undefined.
 * - `left`: the avatar has gone, and whatever still comes is handed back.
 */
export type SpawnState = 'unseen' | 'due' | 'awaited' | 'answered' | 'left';

/** The game's side of spawning. */
export interface SpawnHooks {
  readonly options: Pick<PoseSyncOptions, 'spawn' | 'despawn'>;
  readonly stage: Stage;
  readonly report: Report;
}

/** What takes the objects that a spawner gets. */
export interface SpawnTarget {
  /** Takes an object, which may be the one that it has. */
  adopt(object: Object3D): void;
  /** Gives up its object, if it has one. */
  drop(): void;
}

/** Asks the game for one avatar's objects, and hands them back. */
export class Spawner {
  state: SpawnState = 'unseen';
  readonly #avatar: Avatar;
  readonly #target: SpawnTarget;
  readonly #hooks: SpawnHooks;
  /** The `meta.model` that `spawn` last saw, as JSON. */
  #model: string | undefined;
  /** Counts calls of `spawn`, so that an object which comes too late is known. */
  #call = 0;

  constructor(avatar: Avatar, target: SpawnTarget, hooks: SpawnHooks) {
    this.#avatar = avatar;
    this.#target = target;
    this.#hooks = hooks;
  }

  /** Call it each frame, once there is a pose. */
  update(): void {
    if (this.state === 'unseen' || this.state === 'due') this.#spawn();
  }

  respawn(): void {
    if (this.state !== 'unseen' && this.state !== 'left') this.#spawn();
  }

  /** Has the next frame spawn the avatar again, if its meta now names another model. */
  noteMeta(): void {
    if (this.state === 'unseen' || this.state === 'left') return;
    if (JSON.stringify(this.#avatar.meta.model) !== this.#model) this.state = 'due';
  }

  leave(): void {
    this.state = 'left';
    this.#call++;
    this.#target.drop();
  }

  /** `skeletons` are those that the object had when it was last looked at. */
  despawn(object: Object3D, skeletons: readonly Skeleton[]): void {
    const { options, stage } = this.#hooks;
    const fail = (error: unknown): void => this.#reportFailure('despawn', error);
    try {
      removeLabels(object, stage.roots);
      if (options.despawn) return void Promise.resolve(options.despawn(this.#avatar, object)).catch(fail);
      // When only the model changes, the game may move its sounds to the new one.
      if (this.state === 'left') stopLoops(object, stage.roots);
      object.removeFromParent();
      freeTree(object, stage.roots, skeletons);
    } catch (error) {
      fail(error);
    }
  }

  #spawn(): void {
    const call = ++this.#call;
    const accept = (object: Object3D | undefined): void => this.#accept(object, call);
    const fail = (error: unknown): void => void (call === this.#call && this.#reportFailure('spawn', error));
    this.#model = JSON.stringify(this.#avatar.meta.model);
    this.state = 'awaited';
    try {
      const result = this.#hooks.options.spawn(this.#avatar);
      // A promise's reaction runs before the next render, so an object that it adds to the scene is never seen unposed.
      if (result && 'then' in result) Promise.resolve(result).then(accept).catch(fail);
      else accept(result);
    } catch (error) {
      fail(error);
    }
  }

  #accept(given: Object3D | undefined, call: number): void {
    const { stage } = this.#hooks;
    const object = given && checkObject('what spawn returns', given);
    if (call === this.#call && object !== this.#avatar.object) {
      if (object) checkSpawned(object, stage);
      this.#target.drop();
    }
    // It came too late, or `despawn` has just ended the avatar or spawned it again.
    if (call !== this.#call) {
      if (object && !stage.roots.has(object)) this.despawn(object, []);
      return;
    }
    if (this.state === 'awaited') this.state = 'answered';
    if (object) this.#target.adopt(object);
  }

  #reportFailure(hook: 'spawn' | 'despawn', error: unknown): void {
    const message = `${hook} failed for avatar ${describe(this.#avatar.id)}: ${explain(error)}`;
    this.#hooks.report(`${hook}-failed`, message, error);
  }
}

function checkSpawned(object: Object3D, { roots }: Stage): void {
  if (roots.has(object)) {
    throw new Error('its object is already another avatar: return a copy, such as SkeletonUtils.clone(model)');
  }
  // Some loaders give a model as a Scene, so only one that hangs on nothing and holds another avatar counts.
  if ('isScene' in object && !object.parent && [...roots.keys()].some((root) => object.getObjectById(root.id))) {
    throw new Error('it returned the whole scene, as scene.add does: return the object that was added');
  }
}
