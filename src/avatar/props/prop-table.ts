import { describe } from '../../base/index.js';
import { checkText, crc32, encodeText } from '../../bits/index.js';
import type { Library } from '../library.js';
import { HEARTBEAT_MS, ROOM_LIMITS } from '../limits.js';
import type { Meta } from '../room.js';
import { checkPublishOptions } from '../send/publish-options.js';
import { type PropLink, type PropNews, type Rival, SILENT_OWNER_MS } from './parts.js';
import { type PropForm, type PropScreen, SharedProp } from './shared-prop.js';

/**
 * A newcomer listens for an owner before it claims a prop that seems free. The wait starts at this and shrinks, so for
 * a prop that is named as the room opens it ends after 400 ms.
 */
const LISTEN_MS = 600;
/** Players wait different times before taking a prop over. The range is the first for each player, up to the second. */
const TURN_MS = 80;
const MAX_TURN_MS = 800;
/** A game that has not captured for this long has stopped. */
const IDLE_MS = 1000;

/** What a table needs of its room. */
export interface PropRoom {
  readonly library?: Library;
  readonly isRecorded: boolean;
  emit(name: 'unpublish', id: string): void;
  callListener(name: string, call: () => void): void;
  report(code: string, message: string): unknown;
}

/** Who hears of a room's props. */
export interface PropListener {
  /** Another player has a prop that this screen has not named. */
  onFound(name: string, meta: Meta): void;
  onNews(prop: SharedProp, news: PropNews): void;
}

/** The props of one room: those that this screen has named, and those that it has heard of. */
export class PropTable implements PropScreen {
  link!: PropLink;
  nowMs = 0;
  openedAtMs = Infinity;
  readonly listeners = new Set<PropListener>();
  readonly #room: PropRoom;
  readonly #props = new Map<string, SharedProp>();
  /** The props that the game has named or been told of. */
  readonly #found = new WeakSet<SharedProp>();
  #capturedAtMs = -Infinity;
  /** Whether the game has captured since the last update. */
  #hasCaptured = false;
  #beatAtMs = -Infinity;
  #beats = 0;
  #delayMs: number | undefined;
  #restatedAtMs = -Infinity;
  #isClosed = false;

  constructor(room: PropRoom) {
    this.#room = room;
  }

  get library(): Library | undefined {
    return this.#room.library;
  }

  get isEmpty(): boolean {
    return this.#props.size === 0;
  }

  get isActive(): boolean {
    return this.nowMs - this.#capturedAtMs < IDLE_MS;
  }

  /** It shrinks by half of the time that passes, so that the first of two newcomers to name a prop still claims first. */
  get listenMs(): number {
    return Math.max(0, LISTEN_MS - Math.max(0, this.nowMs - this.openedAtMs) / 2);
  }

  get turnMs(): number {
    const { peer, crowd } = this.link;
    return (crc32(encodeText(peer)) / 2 ** 32) * Math.min(TURN_MS * crowd, MAX_TURN_MS);
  }

  /**
   * Returns `form` if a prop can be named with it, and throws otherwise. The form is first published with a claim, which
   * may come much later and from inside `update`, so its options are checked here.
   */
  check(name: string, form: PropForm): PropForm {
    checkText('id', name, ROOM_LIMITS.propIdBytes, 1);
    if (this.#isClosed) throw new Error('cannot name a prop in a room that is closed');
    if (this.#props.get(name)?.form) throw new RangeError(`there is already a prop with the id ${describe(name)}`);
    checkPublishOptions(form.options, this.link.delivery);
    return form;
  }

  /** Names a prop on this screen, with a form that has been checked. */
  name(name: string, form: PropForm): SharedProp {
    const prop = this.#find(name);
    prop.take(form);
    this.#found.add(prop);
    return prop;
  }

  /** Notes that the game has captured, and so can move props. */
  noteCapture(): void {
    this.#hasCaptured = true;
  }

  /** Pins the playout delay of every prop, or lets it adapt again with undefined. */
  setDelay(delayMs: number | undefined): void {
    this.#delayMs = delayMs;
    for (const prop of this.#props.values()) for (const { avatar } of prop.rivals) avatar.setDelay(delayMs);
  }

  hear(rival: Rival): void {
    rival.avatar.setDelay(this.#delayMs);
    this.#find(rival.claim.prop).hear(rival);
  }

  drop(rival: Rival): void {
    this.#props.get(rival.claim.prop)?.drop(rival);
  }

  /** Whether a rival's poses are the prop's, as far as this screen knows. */
  isHolder(rival: Rival): boolean {
    const prop = this.#props.get(rival.claim.prop);
    return prop?.holder === rival && !rival.claim.removed && !prop.mine;
  }

  /** Passes on what a rival has emitted. One that has lost the prop since may still have had it at that moment. */
  tellOf(rival: Rival, news: PropNews): void {
    const prop = this.#props.get(rival.claim.prop);
    if (prop) this.tell(prop, news);
  }

  /** Takes a judge's word on the claim that the avatar `id` carries. */
  takeVerdict(id: string | undefined, name: string, waitMs: number | undefined): void {
    const prop = this.#props.get(name);
    if (prop?.own && prop.own.id === id) prop.takeVerdict(waitMs);
  }

  /** Sends this player's claims again, for a peer that has been out of touch. */
  refresh(): void {
    for (const { own } of this.#props.values()) own?.publication.refresh();
  }

  mayBid(): boolean {
    const { isFull, isWatched } = this.link;
    if (isFull)
      this.#room.report('too-many-avatars', 'a prop was not claimed or removed: props count towards maxAvatarsPerPeer');
    return !isFull && !isWatched;
  }

  tell(prop: SharedProp, news: PropNews): void {
    if (news.kind === 'removed') this.#room.emit('unpublish', prop.id);
    for (const listener of this.listeners) this.#room.callListener('prop', () => listener.onNews(prop, news));
  }

  /** Call it at each update of the room, before that sends. */
  update(nowMs: number): void {
    const { link } = this;
    // After its own long pause, a screen knows as little as a newcomer, and others may rightly have taken over.
    const hasPaused = nowMs - this.nowMs > SILENT_OWNER_MS;
    if (hasPaused) for (const { own } of this.#props.values()) if (own) own.sinceMs = nowMs;
    this.nowMs = nowMs;
    if (this.#hasCaptured) this.#capturedAtMs = nowMs;
    this.#hasCaptured = false;
    this.openedAtMs = !link.isOpen ? Infinity : hasPaused ? nowMs : Math.min(this.openedAtMs, nowMs);
    if (this.isEmpty) return;

    if (link.unsupported) this.#room.report('unsupported', `props stay on this screen: ${link.unsupported}`);
    for (const prop of this.#props.values()) {
      prop.update();
      this.#lookAt(prop);
    }
    if (nowMs - this.#beatAtMs >= HEARTBEAT_MS / (link.isLossy ? 4 : 1)) this.#beat();
    if (!this.#room.isRecorded) this.#restatedAtMs = -Infinity;
    else if (nowMs - this.#restatedAtMs >= HEARTBEAT_MS) this.#restate();
  }

  /** Lets go of every prop. Claims that were still open are lost. */
  close(): void {
    this.#isClosed = true;
    for (const prop of this.#props.values()) prop.close();
    this.#props.clear();
  }

  #find(name: string): SharedProp {
    let prop = this.#props.get(name);
    if (!prop) this.#props.set(name, (prop = new SharedProp(name, this)));
    return prop;
  }

  /** Tells of a prop that this screen has not named, and forgets one that is gone. */
  #lookAt(prop: SharedProp): void {
    const { name, holder, meta } = prop;
    if (prop.isForgotten) {
      this.#props.delete(name);
      prop.keepRig(undefined);
      this.#room.emit('unpublish', prop.id);
    } else if (holder?.claim.removed || prop.own?.claim.removed) {
      if (this.#found.delete(prop)) this.#room.emit('unpublish', prop.id);
    } else if (!this.#found.has(prop) && holder && holder === prop.source) {
      this.#found.add(prop);
      for (const listener of this.listeners) this.#room.callListener('prop', () => listener.onFound(name, meta));
    }
  }

  /** Props at rest send no heartbeats. To show that this player is still here, they take turns to repeat their poses. */
  #beat(): void {
    const owned = [...this.#props.values()].filter(({ own }) => own);
    this.#beatAtMs = this.nowMs;
    owned[this.#beats++ % owned.length]?.own!.publication.beat();
  }

  /** Tells recorders again where resting props are, since one may have just started, or keep only the last few seconds. */
  #restate(): void {
    this.#restatedAtMs = this.nowMs;
    for (const prop of this.#props.values()) (prop.mine ? prop.publication : prop.holder)?.restate(this.nowMs);
  }
}
