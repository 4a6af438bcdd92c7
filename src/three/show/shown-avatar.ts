import type { Object3D } from 'three';
import { describe } from '../../base/index.js';
import type { AvatarStats, Meta, Parent, RemoteAvatar, Sample } from '../../room/index.js';
import type { Avatar, Mask } from '../api.js';
import { createAvatarHandle } from '../handles.js';
import type { Report } from '../report.js';
import { type Actor, poseMount } from '../space/stage.js';
import { checkMask } from '../tree/node-tree.js';
import { BoundObject } from '../write/bound-object.js';
import { Culler } from './culler.js';
import { Placement } from './placement.js';
import type { Screen } from './screen.js';
import { Spawner, type SpawnTarget } from './spawner.js';

/** Another player's avatar on this screen. Each frame it takes a sample, places it and writes it to the object. */
export class ShownAvatar implements Avatar, Actor, SpawnTarget {
  readonly id: string;
  readonly peer: string;
  /** What the game is given. */
  readonly handle: Avatar;
  timeMs = NaN;

  readonly #remote: RemoteAvatar;
  readonly #screen: Screen;
  readonly #spawner: Spawner;
  readonly #placement: Placement;
  readonly #culler: Culler;
  #bound: BoundObject | undefined;
  #mask: Mask | undefined;
  #shownFrame = -1;
  #lastReport = '';

  constructor(remote: RemoteAvatar, screen: Screen) {
    this.id = remote.id;
    this.peer = remote.peer;
    this.handle = createAvatarHandle(this);
    this.#remote = remote;
    this.#screen = screen;
    this.#spawner = new Spawner(this.handle, this, screen);
    this.#placement = new Placement(screen.stage, remote.peer);
    this.#culler = new Culler(screen.view, this.#placement.rootOf);
    this.#mask = screen.options.mask;
  }

  get object(): Object3D | undefined {
    return this.#bound?.object;
  }

  get meta(): Meta {
    return this.#remote.meta;
  }

  get stats(): AvatarStats {
    return this.#remote.stats;
  }

  get unmatched(): readonly string[] {
    return this.#bound?.writer?.unmatched ?? [];
  }

  get culled(): boolean {
    return this.#culler.hasSkipped;
  }

  setCulling(enabled: boolean): void {
    this.#culler.isEnabled = enabled;
  }

  setDelay(delayMs: number | undefined): void {
    this.#remote.setDelay(delayMs);
  }

  setMask(mask: Mask | undefined): void {
    this.#mask = checkMask(mask);
    this.#bound?.unbind();
  }

  respawn(): void {
    this.#spawner.respawn();
  }

  /** Call it once listeners have heard of a change. */
  noteChange(): void {
    this.#bound?.expectChanges();
    this.#spawner.noteMeta();
  }

  /** Poses the object, once a frame however often it is asked: an avatar that rides this one asks first. */
  show(): void {
    const { frame } = this.#screen;
    if (this.#shownFrame === frame.count || this.#spawner.state === 'left') return;
    this.#shownFrame = frame.count;
    const sample = this.#remote.sample(frame.nowMs);
    this.timeMs = sample.timeMs;
    this.#spawner.update();
    if (this.#bound) this.#pose(this.#bound, sample);
  }

  /** Writes the bones if they were skipped in this frame, because something is about to look at them. */
  writeBones(): void {
    this.#culler.catchUp(this.#bound?.writer);
  }

  boneOf(node: Object3D): number | undefined {
    return this.#bound?.writer?.boneOf(node);
  }

  nodeOf(bone: number): Object3D | undefined {
    poseMount(this);
    if (bone > 0) this.writeBones();
    return this.#placement.state === 'nowhere' ? undefined : this.#bound?.writer?.nodeOf(bone);
  }

  leave(): void {
    this.#spawner.leave();
  }

  adopt(object: Object3D): void {
    const { stage, frame } = this.#screen;
    const isNew = !this.#bound;
    this.#bound?.readTree();
    const bound = (this.#bound ??= new BoundObject(object, stage));
    stage.roots.set(object, this);
    this.#pose(bound, this.#remote.sample(frame.nowMs));
    bound.expectChanges();
    if (isNew && this.#bound === bound) this.#screen.onSpawn(this.handle, object);
  }

  drop(): void {
    const bound = this.#bound;
    if (!bound) return;
    this.#bound = undefined;
    this.#screen.stage.roots.delete(bound.object);
    this.#spawner.despawn(bound.object, bound.release());
  }

  /** Places the avatar and writes a sample to its object. */
  #pose(bound: BoundObject, sampled: Sample): void {
    // Sampling and placing call the game's listeners, which may take the object back.
    if (this.#bound !== bound) return;
    const placement = this.#placement;
    const lastWriter = bound.writer;
    const writer = bound.bind(this.#remote.rig, this.#mask, this.#spawner.state === 'awaited');
    const sample = writer.follow(sampled);
    placement.update(writer, sample, this.#screen.frame.nowMs);
    if (this.#bound !== bound) return;
    bound.setWaiting(placement.state === 'nowhere');
    if (placement.state !== 'nowhere') this.#culler.write(writer, bound.object, sample);

    // Reports come last, since a listener may do anything to this avatar.
    if (writer !== lastWriter) bound.reportMismatch(writer, this.#reportOnce);
    if (placement.state !== 'placed') this.#reportAnchor(sample.toParent);
  }

  #reportAnchor(parent: Parent): void {
    if (!parent || !('anchor' in parent) || this.#screen.stage.anchors.has(parent.anchor)) return;
    this.#reportOnce('unknown-anchor', `rides ${describe(parent.anchor)}, which sync.anchor has not named here`);
  }

  readonly #reportOnce: Report = (code, message) => {
    if (message === this.#lastReport) return;
    this.#lastReport = message;
    this.#screen.report(code, `avatar ${describe(this.id)} ${message}`);
  };
}
