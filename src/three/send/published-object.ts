import { type AnimationMixer, Matrix4, type Object3D, Vector3 } from 'three';
import { checkNumber, describe, explain, TokenBucket } from '../../base/index.js';
import { resolveEncoderOptions } from '../../codec/index.js';
import { type Pose, RIG_LIMITS, type Rig } from '../../pose/index.js';
import {
  isCell,
  type Json,
  type Meta,
  type MixedPublication,
  type Parent,
  type Publication,
  type Room,
} from '../../room/index.js';
import type { LocalAvatar, PublishOptions } from '../api.js';
import { checkMixer, MixerSource } from '../mixer/mixer-source.js';
import { oncePerCode, type Report } from '../report.js';
import { cellAt, isOutOfReach } from '../space/far-cell.js';
import type { Actor, Stage } from '../space/stage.js';
import { checkMask, checkObject, frameNode, riddenBone, watchTree } from '../tree/node-tree.js';
import type { ErrorBudget } from './error-budget.js';
import { PoseReader } from './pose-reader.js';
import type { StampClock } from './stamp-clock.js';

/** What the objects that one player publishes share. */
export interface Sender {
  readonly room: Pick<Room, 'publish'>;
  readonly stage: Stage;
  readonly report: Report;
  readonly published: Set<PublishedObject>;
  readonly stamps: StampClock;
  clock(): number;
}

/** A rig is kilobytes, so a tree that keeps changing gets this many new ones at once, and then one a second. */
const RIG_BURST = 8;

const matrix = /* @__PURE__ */ new Matrix4();
const toParent = /* @__PURE__ */ new Matrix4();
const place = /* @__PURE__ */ new Vector3();

/** An object that this player sends, and the rig that follows its tree. */
export class PublishedObject implements LocalAvatar, Actor {
  readonly id: string;
  object: Object3D;

  readonly #sender: Sender;
  readonly #options: PublishOptions & { readonly maxError: number; budget?: ErrorBudget };
  readonly #publication: Publication & Partial<MixedPublication>;
  readonly #reportOnce = oncePerCode((code, message, cause) =>
    this.#sender.report(code, `published object ${describe(this.object.name || this.id)}: ${message}`, cause),
  );
  #reader: PoseReader;
  #mix: MixerSource | undefined;
  #hasTreeChanged: () => boolean;
  #chosenParent: Object3D | null | undefined;
  #parent: Parent = null;
  readonly #newRigs = new TokenBucket(1, RIG_BURST);
  /** The last capture, and the last one that was sent. */
  #capturedMs = -Infinity;
  #sentMs = -Infinity;
  #hasTeleported = false;

  constructor(object: Object3D, options: PublishOptions, sender: Sender) {
    const { meta, rate, codec, keyframeInterval, grid, mask, minRadius = 0 } = options;
    const { maxError } = resolveEncoderOptions({ maxError: options.maxError });
    checkNumber('minRadius', minRadius, 0, RIG_LIMITS.radiusMetres);
    checkMask(mask);
    checkMask(options.unscaled, 'unscaled');
    this.#sender = sender;
    this.#options = { ...options, maxError };
    this.#mix = this.#sourceOf(options.mixer);
    this.object = this.#checkFree(object);
    sender.stage.space.update();
    this.#reader = new PoseReader(this.object, sender.stage, this.#options);
    this.#options.budget = this.#reader.budget;
    this.#hasTreeChanged = watchTree(this.object, sender.stage.roots);
    const stream = {
      meta,
      rate,
      codec,
      keyframeInterval,
      grid,
      mix: this.#mix,
      maxError: this.#reader.budget.bones,
    };
    this.#publication = sender.room.publish(this.rig, stream);
    this.id = this.#publication.id;
    sender.published.add(this);
    sender.stage.actors.set(this.id, this);
    sender.stage.roots.set(this.object, this);
    this.#use(this.#reader);
  }

  get rig(): Rig {
    return this.#reader.rig;
  }

  teleport(): void {
    this.#publication.teleport();
    this.#hasTeleported = true;
  }

  /** Hears that the game's clock has started again, so that no motion leads to the next pose. */
  noteRestart(): void {
    this.teleport();
  }

  setMeta(meta: Meta): void {
    this.#publication.setMeta(meta);
  }

  emit(name: string, data?: Json): void {
    const { stamps, clock } = this.#sender;
    const momentMs = stamps.momentAt(clock());
    this.#publication.emit(name, data, momentMs + stamps.sentOffsetMs, momentMs);
  }

  setParent(given: Object3D | null | undefined): void {
    const parent = given && checkObject('parent', given);
    if (parent && !this.#sender.stage.parentAt(parent, this)) {
      throw new RangeError('parent must be an anchor or a part of another avatar: name it with sync.anchor first');
    }
    this.#chosenParent = parent;
  }

  setObject(given: Object3D, options: Pick<PublishOptions, 'mixer'> = {}): void {
    if (!this.#sender.published.has(this)) return;
    const mix = 'mixer' in options ? this.#sourceOf(options.mixer) : this.#mix;
    if (checkObject('object', given) !== this.object) this.#replaceObject(this.#checkFree(given));
    if (mix !== this.#mix) this.#publication.setMix?.((this.#mix = mix));
  }

  #replaceObject(object: Object3D): void {
    const { stage } = this.#sender;
    stage.space.update();
    const reader = new PoseReader(object, stage, this.#options);
    this.#publication.setRig(reader.rig);
    this.#use(reader);
    stage.roots.delete(this.object);
    stage.roots.set((this.object = object), this);
    this.#hasTreeChanged = watchTree(object, stage.roots);
  }

  unpublish(): void {
    const { stage, published } = this.#sender;
    if (!published.delete(this)) return;
    stage.actors.delete(this.id);
    stage.roots.delete(this.object);
    this.#use(undefined);
    this.#publication.unpublish();
  }

  boneOf(node: Object3D): number | undefined {
    return riddenBone(this.#reader.tree, node);
  }

  nodeOf(bone: number): Object3D | undefined {
    return frameNode(this.#reader.tree, this.#reader.tree.nodes[bone]);
  }

  /** Sends the object's pose for the stamp clock's moment, if one is due. */
  capture(): void {
    const { stage, stamps } = this.#sender;
    const timeMs = stamps.momentMs + stamps.sentOffsetMs;
    // If the game captures the same step twice, the second pose is not sent, since it would say that the object had
    // stopped.
    const isDue = timeMs > this.#sentMs && this.#publication.isDue(timeMs);
    const lastParent = this.#parent;
    const parent = isDue ? this.#findParent() : lastParent;
    if (parent !== lastParent && JSON.stringify(parent) !== JSON.stringify(lastParent)) this.#parent = parent;
    (stage.frameOf(this.#parent, toParent) ?? toParent.identity()).invert();

    const hasJumped = this.#hasTeleported || this.#parent !== lastParent;
    if (this.#hasTeleported) for (const adapter of this.#reader.tree.adapters) adapter.settle();
    if (hasJumped || timeMs > this.#capturedMs)
      this.#reader.watch(toParent, hasJumped ? Infinity : timeMs - this.#capturedMs, this.#mix?.turned);
    this.#hasTeleported = false;
    this.#capturedMs = timeMs;
    if (isDue) this.#send(timeMs);
  }

  #send(timeMs: number): void {
    const { stamps } = this.#sender;
    this.#sentMs = timeMs;
    this.#reader.read(toParent);
    if (this.#newRigs.level(timeMs) >= 1 && (this.#hasTreeChanged() || this.#reader.isOutgrown())) this.#renewRig();
    this.#followMixer(timeMs);
    const { broken, pose } = this.#reader;
    if (broken !== undefined)
      this.#reportOnce('bad-pose', `node ${describe(broken)} was not finite, and kept its last value`);
    try {
      this.#publication.send(pose, timeMs, this.#parent, stamps.momentMs);
    } catch (error) {
      // A listener or `canSend` has swapped the object since this pose was read.
      if (pose !== this.#reader.pose) return;
      this.#reportOnce('unsendable-pose', `a pose was not sent: ${explain(error)}`, error);
    }
  }

  #followMixer(timeMs: number): void {
    if (!this.#mix) return;
    const reader = this.#reader;
    const read = (): Pose => reader.readForClip(toParent);
    if (this.#mix.update({ rig: reader.rig, maxError: this.#options.maxError, read }, timeMs)) reader.read(toParent);
  }

  #sourceOf(given: AnimationMixer | undefined): MixerSource | undefined {
    const mixer = checkMixer(given, this.#options.codec);
    if (!mixer || mixer === this.#mix?.mixer) return mixer && this.#mix;
    return new MixerSource(mixer, (name) =>
      this.#reportOnce(
        'unsendable-clip',
        `clip ${describe(name)} is too large or not finite, so poses travel without it`,
      ),
    );
  }

  /**
   * Chooses what the pose is sent relative to. That is the first of these which is on this screen and near enough: what
   * the object rides, its present cell, and the world. Failing those, it is a new cell.
   */
  #findParent(): Parent {
    const { stage } = this.#sender;
    const serves = (parent: Parent): boolean => {
      const frame = stage.frameOf(parent, toParent);
      return frame !== undefined && !isOutOfReach(this.#place(), frame, this.#options.maxError);
    };
    const ridden = stage.parentAt(this.#chosenParent === undefined ? this.object.parent : this.#chosenParent, this);
    if (ridden && serves(ridden)) return ridden;
    if (isCell(this.#parent) && serves(this.#parent)) return this.#parent;
    return serves(null) ? null : cellAt(this.#place());
  }

  #place(): Vector3 {
    return place.setFromMatrixPosition(this.#sender.stage.space.matrixOf(this.object, matrix));
  }

  #renewRig(): void {
    this.#newRigs.spend(1);
    try {
      const reader = new PoseReader(this.object, this.#sender.stage, this.#options, this.#reader);
      if (reader.fits(this.#reader)) return;
      this.#publication.setRig(reader.rig);
      this.#use(reader);
      reader.read(toParent);
    } catch (error) {
      this.#reportOnce('unsendable-rig', `the rig was not updated: ${explain(error)}`, error);
    }
  }

  /** Changes the reader, and with it the scales that riders are measured by. */
  #use(reader: PoseReader | undefined): void {
    const { sentScales } = this.#sender.stage.space;
    for (const node of this.#reader.sentScales.keys()) sentScales.delete(node);
    for (const [node, scale] of reader?.sentScales ?? []) sentScales.set(node, scale);
    this.#reader = reader ?? this.#reader;
  }

  #checkFree(given: Object3D): Object3D {
    const object = checkObject('object', given);
    if (!this.#sender.stage.roots.has(object)) return object;
    throw new RangeError('object is already an avatar');
  }
}
