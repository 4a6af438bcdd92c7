import type { Object3D, Skeleton } from 'three';
import { describe, explain } from '../base/index.js';
import type { AvatarStats, Meta, Parent, RemoteAvatar, Sample } from '../room/index.js';
import type { Avatar, Mask, PoseSyncOptions } from './api.js';
import { freeTree, Model } from './model.js';
import { checkMask, checkObject, walk } from './node-tree.js';
import { PoseWriter } from './pose-writer.js';
import type { Report } from './report.js';
import { RootMotion } from './root-motion.js';
import type { Actor, Stage } from './stage.js';
import type { Transform } from './transforms.js';

/** What the avatars on one screen share. */
export interface Screen {
  readonly options: Pick<PoseSyncOptions, 'spawn' | 'despawn' | 'mask'>;
  readonly stage: Stage;
  readonly report: Report;
  /** The time of the frame being shown, and a number that is new for each frame. */
  readonly frame: { readonly nowMs: number; readonly count: number };
  onSpawn(avatar: Avatar, object: Object3D): void;
}

/** How many unmatched names an error lists. */
const LISTED_NAMES = 12;
/** A longer chain of riders is posed in parts, each a frame behind the last, so that it cannot overflow the stack. */
const MAX_RIDER_DEPTH = 32;
let riderDepth = 0;

/** Some loaders give a model as a Scene, so only one that hangs on nothing and holds another avatar counts. */
function isWholeScene(object: Object3D, { roots }: Stage): boolean {
  if (!('isScene' in object) || object.parent || roots.has(object)) return false;
  return [...roots.keys()].some((root) => object.getObjectById(root.id));
}

/** Another player's avatar on this screen: its object from `spawn` to `despawn`, posed each frame. */
export class ShownAvatar implements Avatar, Actor {
  readonly id: string;
  readonly peer: string;
  object: Object3D | undefined;
  timeMs = NaN;

  readonly #remote: RemoteAvatar;
  readonly #screen: Screen;
  #mask: Mask | undefined;
  #model: Model | undefined;
  #writer: PoseWriter | undefined;
  /** One for each root bone, by its index. They outlive rigs and models, so that a swap does not jolt the avatar. */
  readonly #motions: RootMotion[] = [];

  /** The `meta.model` that `spawn` last saw, as JSON. */
  #spawnedFor: string | undefined;
  #wantsSpawn = true;
  /** Counts calls of `spawn`, so that an object which comes too late is known. */
  #ticket = 0;
  #isLoading = false;
  /** Whether the object is hidden because there is nowhere to put it yet. */
  #isWaiting = false;
  #isPlaced = false;
  #hasLeft = false;
  /** Whether listeners have had the object since the last frame, which is when games change its tree. */
  #mayBeDressed = false;
  #shownFrame = -1;
  #lastReport = '';

  constructor(remote: RemoteAvatar, screen: Screen) {
    this.id = remote.id;
    this.peer = remote.peer;
    this.#remote = remote;
    this.#screen = screen;
    this.#mask = screen.options.mask;
  }

  get meta(): Meta {
    return this.#remote.meta;
  }

  get stats(): AvatarStats {
    return this.#remote.stats;
  }

  get unmatched(): readonly string[] {
    return this.#writer?.unmatched ?? [];
  }

  setDelay(delayMs: number | undefined): void {
    this.#remote.setDelay(delayMs);
  }

  setMask(mask: Mask | undefined): void {
    this.#mask = checkMask(mask);
    this.#unbindRig();
  }

  respawn(): void {
    // Before its first frame there is no pose to give an object, and that frame spawns it anyway.
    if (this.#hasLeft || this.#shownFrame < 0) return;
    const ticket = ++this.#ticket;
    const fail = (error: unknown): void => {
      if (ticket !== this.#ticket) return;
      this.#screen.report('spawn-failed', `spawn failed for avatar ${describe(this.id)}: ${explain(error)}`, error);
    };
    this.#spawnedFor = JSON.stringify(this.meta.model);
    this.#wantsSpawn = false;
    this.#isLoading = true;
    try {
      const result = this.#screen.options.spawn(this);
      // A promise's reaction runs before the next render, so an object that it adds to the scene is never seen unposed.
      if (result && 'then' in result)
        Promise.resolve(result)
          .then((object) => this.#adopt(object, ticket))
          .catch(fail);
      else this.#adopt(result, ticket);
    } catch (error) {
      fail(error);
    }
  }

  /** Has the next frame spawn the avatar again, if its meta now names another model. */
  noteMeta(): void {
    this.#mayBeDressed = true;
    if (JSON.stringify(this.meta.model) !== this.#spawnedFor) this.#wantsSpawn = true;
  }

  /** Poses the object, once a frame however often it is asked: an avatar that rides this one asks first. */
  show(): void {
    const { frame } = this.#screen;
    if (this.#shownFrame === frame.count || this.#hasLeft) return;
    this.#shownFrame = frame.count;
    const sample = this.#remote.sample(frame.nowMs);
    this.timeMs = sample.timeMs;
    if (this.#wantsSpawn) this.respawn();
    if (this.object) this.#pose(this.object, sample);
  }

  boneOf(node: Object3D): number | undefined {
    return this.#writer?.boneOf(node);
  }

  nodeOf(bone: number): Object3D | undefined {
    if (riderDepth < MAX_RIDER_DEPTH) {
      riderDepth++;
      try {
        this.show();
      } finally {
        riderDepth--;
      }
    }
    return this.#isPlaced ? this.#writer?.nodeOf(bone) : undefined;
  }

  leave(): void {
    this.#hasLeft = true;
    this.#ticket++;
    this.#drop();
  }

  #adopt(object: Object3D | undefined, ticket: number): void {
    const { stage } = this.#screen;
    if (object) checkObject('what spawn returns', object);
    if (ticket !== this.#ticket) {
      if (object && !stage.roots.has(object)) this.#despawn(object, []);
      return;
    }
    if (object && object !== this.object && stage.roots.has(object)) {
      throw new Error('its object is already another avatar: return a copy, such as SkeletonUtils.clone(model)');
    }
    if (object && isWholeScene(object, stage)) {
      throw new Error('it returned the whole scene, as scene.add does: return the object that was added');
    }
    const isNew = object !== this.object;
    if (isNew) this.#drop();
    // `despawn` may have ended the avatar, or spawned it again.
    if (ticket !== this.#ticket) return this.#adopt(object, ticket);
    this.#isLoading = false;
    if (!object) return;
    this.#bindModel(object);
    this.object = object;
    stage.roots.set(object, this);
    this.#pose(object, this.#remote.sample(this.#screen.frame.nowMs));
    this.#mayBeDressed = true;
    if (isNew && this.object === object) this.#screen.onSpawn(this, object);
  }

  #pose(object: Object3D, sample: Sample): void {
    // A listener that `sample` called may have disposed of everything.
    if (this.#hasLeft) return;
    const { stage, frame } = this.#screen;
    const { rig } = this.#remote;
    if (this.#model!.isStale(this.#mayBeDressed || this.unmatched.length > 0)) this.#bindModel(object);
    this.#mayBeDressed = false;
    const bound = this.#writer;
    const writer = bound?.rig === rig ? bound : this.#bindRig(object);

    let isFound = true;
    for (const bone of writer.roots) {
      if (!this.#motions[bone]!.update(rig, sample, stage, this.peer, frame.nowMs)) isFound = false;
    }
    // Posing what it rides may have called the game, and the game may have taken this object back.
    if (this.object !== object) return;
    if (isFound) this.#isPlaced = true;
    if (this.#isWaiting === this.#isPlaced) {
      this.#isWaiting = !this.#isPlaced;
      object.visible = this.#isPlaced;
    }
    if (this.#isPlaced) writer.write(sample, this.#rootOf);

    // Reports come last, since a listener may do anything to this avatar.
    if (writer !== bound) this.#reportMismatch(writer);
    if (!isFound) this.#reportAnchor(sample.toParent);
  }

  readonly #rootOf = (bone: number): Transform => this.#motions[bone]!.world;

  #bindModel(object: Object3D): void {
    const old = this.#model;
    old?.release();
    this.#model = new Model(object, this.#screen.stage.roots);
    this.#unbindRig();
    // A mesh that was taken out of the tree never reaches `despawn`. If it is drawn again, three makes it a new texture.
    for (const skeleton of old?.skeletons ?? []) if (!this.#model.skeletons.includes(skeleton)) skeleton.dispose();
  }

  #bindRig(object: Object3D): PoseWriter {
    const { rig } = this.#remote;
    // The rig is then that of the model on its way, and would mangle this one, which only keeps its place.
    const isOutdated = this.#isLoading && this.#writer !== undefined;
    this.#unbindRig();
    this.#writer = new PoseWriter(rig, object, this.#screen.stage.roots, this.#mask, isOutdated);
    for (const bone of this.#writer.roots) this.#motions[bone] ??= new RootMotion(bone);
    return this.#writer;
  }

  #reportMismatch({ unmatched, rig, rootOnly }: PoseWriter): void {
    if (this.#model!.hasOutsideBones) {
      this.#reportOnce(
        'outside-bones',
        'has a skinned mesh whose bones are elsewhere: copy models with SkeletonUtils.clone',
      );
    } else if (unmatched.length > 0 && !rootOnly) {
      const names =
        unmatched.slice(0, LISTED_NAMES).map(describe).join(', ') + (unmatched.length > LISTED_NAMES ? ', …' : '');
      this.#reportOnce(
        'unmatched-bones',
        `has ${unmatched.length} of ${rig.boneCount} nodes with no match here: ${names}`,
      );
    }
  }

  #reportAnchor(parent: Parent): void {
    if (!parent || !('anchor' in parent) || this.#screen.stage.anchors.has(parent.anchor)) return;
    this.#reportOnce('unknown-anchor', `rides ${describe(parent.anchor)}, which sync.anchor has not named here`);
  }

  #unbindRig(): void {
    this.#writer?.release();
    this.#writer = undefined;
  }

  #reportOnce(code: string, message: string): void {
    if (message === this.#lastReport) return;
    this.#lastReport = message;
    this.#screen.report(code, `avatar ${describe(this.id)} ${message}`);
  }

  #drop(): void {
    const { object } = this;
    if (!object) return;
    const { roots } = this.#screen.stage;
    const { skeletons } = this.#model!;
    this.#model!.release();
    if (this.#isWaiting) object.visible = true;
    this.#isWaiting = false;
    this.#unbindRig();
    this.object = this.#model = undefined;
    roots.delete(object);
    // Whoever rides it stays in the scene.
    const riders: Object3D[] = [];
    walk(object, roots, (node) => riders.push(...node.children.filter((child) => roots.has(child))));
    for (const rider of riders) object.parent?.attach(rider);
    this.#despawn(object, skeletons);
  }

  #despawn(object: Object3D, known: readonly Skeleton[]): void {
    const { options, stage, report } = this.#screen;
    try {
      if (options.despawn) return options.despawn(this, object);
      object.removeFromParent();
      freeTree(object, stage.roots, known);
    } catch (error) {
      report('despawn-failed', `despawn failed for avatar ${describe(this.id)}: ${explain(error)}`, error);
    }
  }
}
