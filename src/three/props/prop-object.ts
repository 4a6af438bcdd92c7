import type { Object3D, Vector3 } from 'three';
import { describe } from '../../base/index.js';
import type { Rig } from '../../pose/index.js';
import {
  avatarIdOfProp,
  type Json,
  type Meta,
  type Publication,
  type PropForm,
  type PropTable,
  type SharedProp,
} from '../../room/index.js';
import type { Prop, PublishOptions } from '../api.js';
import { createPropHandle } from '../handles.js';
import { oncePerCode } from '../report.js';
import { PublishedObject, type Sender } from '../send/published-object.js';
import type { Screen } from '../show/screen.js';
import { poseMount } from '../space/stage.js';
import { ShownProp } from './shown-prop.js';

/** What the props on one screen share. */
export interface PropHost {
  readonly sender: Sender;
  readonly screen: Screen;
  readonly table: PropTable;
  onForget(prop: PropObject): void;
}

/**
 * The publication that a prop's object has for as long as the prop is named. Each claim has its own real publication,
 * and this passes everything on to the current one, if this player has one.
 */
class PropPublication implements Publication {
  readonly id: string;
  readonly form: PropForm;
  shared: SharedProp | undefined;

  constructor(name: string, form: PropForm) {
    this.id = avatarIdOfProp(name);
    this.form = form;
  }

  isDue(timeMs: number): boolean {
    return this.shared?.publication?.isDue(timeMs) ?? false;
  }

  send(...args: Parameters<Publication['send']>): void {
    this.shared?.publication?.send(...args);
  }

  emit(...args: Parameters<Publication['emit']>): void {
    this.shared?.publication?.emit(...args);
  }

  teleport(): void {
    this.shared?.publication?.teleport();
  }

  setRig(rig: Rig): void {
    this.shared?.publication?.setRig(rig);
    this.form.rig = rig;
  }

  setMeta(meta: Meta): void {
    this.shared?.setMeta(meta);
  }

  unpublish(): void {
    this.shared?.release();
  }
}

/** An object that belongs to the room: it is sent while this player owns it, and shown while another does. */
export class PropObject extends PublishedObject {
  readonly name: string;
  readonly handle: Prop;
  readonly shared: SharedProp;
  readonly #host: PropHost;
  readonly #shown: ShownProp;
  #shownFrame = -1;
  #hasJumped = false;
  #isHidden = false;
  #isForgotten = false;

  constructor(name: string, object: Object3D, options: PublishOptions, host: PropHost) {
    const { sender, screen, table } = host;
    let publication!: PropPublication;
    const publish: Sender['room']['publish'] = (rig, given = {}) =>
      (publication = new PropPublication(name, table.check(name, { rig, options: given })));
    super(object, options, { ...sender, room: { publish } });
    this.name = name;
    this.#host = host;
    const report = oncePerCode((code, message) => screen.report(code, `prop ${describe(name)} ${message}`));
    this.#shown = new ShownProp(object, screen.stage, options.mask ?? screen.options.mask, report);
    this.shared = publication.shared = table.name(name, publication.form);
    this.handle = createPropHandle(name, this);
  }

  get mine(): boolean {
    return !this.#isForgotten && this.shared.mine;
  }

  get owner(): string | undefined {
    return this.#isForgotten ? undefined : this.shared.owner;
  }

  get locked(): boolean {
    return this.shared.locked;
  }

  get meta(): Meta {
    return this.shared.meta;
  }

  get timeMs(): number {
    return this.#shown.timeMs;
  }

  get velocity(): Vector3 {
    return this.#shown.motion.velocity;
  }

  get angularVelocity(): Vector3 {
    return this.#shown.motion.spin;
  }

  /** Who sends it, for its riders. */
  get peer(): string | undefined {
    return this.mine ? undefined : this.shared.source?.avatar.peer;
  }

  async claim(): Promise<boolean> {
    if (this.#isForgotten) return false;
    const outcome = this.shared.claim();
    if (this.mine) this.#shown.letGo();
    return outcome;
  }

  lock(): void {
    this.#checkMine('lock').setLocked(true);
  }

  unlock(): void {
    this.#checkMine('unlock').setLocked(false);
  }

  override setMeta(meta: Meta): void {
    this.#checkMine('setMeta');
    super.setMeta(meta);
  }

  override emit(name: string, data?: Json): void {
    this.#checkMine('emit');
    super.emit(name, data);
  }

  override teleport(): void {
    this.#checkMine('teleport');
    this.noteRestart();
  }

  override noteRestart(): void {
    super.teleport();
    this.#hasJumped = true;
  }

  override setParent(parent: Object3D | null | undefined): void {
    if (parent !== undefined) this.#checkMine('setParent');
    super.setParent(parent);
  }

  remove(): boolean {
    const { stamps, clock } = this.#host.sender;
    return !this.#isForgotten && this.shared.remove(stamps.momentAt(clock()) + stamps.sentOffsetMs);
  }

  override unpublish(): void {
    if (this.#isForgotten) return;
    this.#isForgotten = true;
    this.#setHidden(false);
    this.#shown.letGo();
    this.#host.onForget(this);
    super.unpublish();
  }

  /** Hears that the owner has changed. A parent that was set with `setParent` is forgotten when the prop is lost. */
  noteOwner(): void {
    if (this.mine) this.#shown.letGo();
    else super.setParent(undefined);
  }

  /** Poses the object if another player moves it, once a frame however often it is asked. */
  show(): void {
    const { frame } = this.#host.screen;
    if (this.#shownFrame === frame.count || this.#isForgotten) return;
    this.#shownFrame = frame.count;
    const { source, holder, isChangingHands } = this.shared;
    // In a replay, a prop may not be there yet, or any more.
    if (this.#host.table.link.isWatched) this.#setHidden(!holder);
    if (source && !this.mine && !this.#isHidden) this.#shown.show(source, isChangingHands, frame.nowMs);
  }

  override capture(): void {
    const { sender } = this.#host;
    const { own } = this.shared;
    if (this.shared.publication) super.capture();
    if (this.mine) this.#shown.watch(sender.stamps.momentMs, sender.clock(), this.#hasJumped);
    // If the prop turns out to have an owner, the place that this screen made up for it means nothing.
    if (own?.claim.count === 0 && !own.isWon) this.#shown.forgetPlace();
    this.#hasJumped = false;
  }

  override nodeOf(bone: number): Object3D | undefined {
    poseMount(this);
    return this.#shown.writer?.nodeOf(bone) ?? super.nodeOf(bone);
  }

  override boneOf(node: Object3D): number | undefined {
    return this.#shown.writer?.boneOf(node) ?? super.boneOf(node);
  }

  #setHidden(isHidden: boolean): void {
    if (isHidden !== this.#isHidden) this.object.visible = !(this.#isHidden = isHidden);
  }

  #checkMine(action: string): SharedProp {
    if (this.mine) return this.shared;
    throw new Error(`only its owner can ${action} prop ${describe(this.name)}: check mine, or claim it first`);
  }
}
