import { type Clip, type ClipList, LayeredPose } from '../../clip/index.js';
import { FrameStore, isKeyframe } from '../../codec/index.js';
import type { SenderClock } from '../../playout/index.js';
import type { Rig } from '../../pose/index.js';
import type { Library, LibraryUser } from '../library.js';
import {
  type AvatarEvent,
  type Description,
  hashesOf,
  isSameMeta,
  isSameParent,
  type PoseMessage,
  REVISION_MASK,
} from '../messages.js';
import { HeldPoses } from './held-poses.js';
import { StampFilter } from './stamp-filter.js';

/** Where stamps are not filtered, one that is this far behind has leapt forward by over half their range. */
const LEAP_MS = 60_000;

/** What a receiver needs of the room that it serves. */
export interface ReceiverRoom {
  readonly library: Library;
  /** Counts something that was not taken. */
  refuse(code: string): void;
}

/** Where one avatar goes once it is decoded: to playout on a client, and to fan-out on a relay. */
export interface StreamSink {
  /** Its sender's clock, which the sink keeps up to date. */
  readonly clock: SenderClock;
  /** A sink that relays needs a whole window of frames to recode. One that shows needs stamps that it can trust. */
  readonly job: 'show' | 'relay';
  /** Takes each new description. Its `bytes` are not the sink's to keep. */
  describe(description: Description, bytes: Uint8Array): void;
  /** Poses of `rig` begin afresh. They will be in `frames`, and `clips` fills as clips come. False if there is no room. */
  start(rig: Rig, frames: FrameStore, clips: ClipList): boolean;
  /** Hears that `clips` may have fewer holes. */
  onClips?(): void;
  /** The poses that `start` began have ended. */
  stop(): void;
  /** Takes the pose that `frames` accepted last. It `isNewest` unless a later one has overtaken it. */
  takePose(message: PoseMessage, timeMs: number, nowMs: number, isNewest: boolean): void;
  takeEvent(event: AvatarEvent, timeMs: number, nowMs: number): void;
  /** Hears how many bytes have come for the avatar. */
  countBytes?(bytes: number): void;
  leave(): void;
}

/**
 * Decodes one avatar's messages, which may come in any order, for its sink. A new description takes effect with the
 * first pose that belongs to it.
 */
export class AvatarStream<Sink extends StreamSink = StreamSink> implements LibraryUser {
  readonly id: string;
  readonly sink: Sink;
  /** It is `waiting` for its rig or for memory, and `lost` while it cannot go on without a keyframe. */
  state: 'waiting' | 'lost' | 'live' | 'ended' = 'waiting';
  /** The newest description that has come, which may not be in effect yet. */
  description: Description;
  /** The stamp of the newest pose since the sender started its encoder. */
  newestMs = -Infinity;
  /** When its receiver first found it lost. */
  lostSinceMs = Infinity;
  /** Undefined while it is waiting. */
  frames: FrameStore | undefined;
  readonly held = new HeldPoses();
  readonly #room: ReceiverRoom;
  /** The description's clips, with a hole for each that has not come. A list that does not go on from it gets a new array. */
  #clips: (Clip | undefined)[] = [];
  #filter: StampFilter | undefined;

  constructor(room: ReceiverRoom, id: string, sink: Sink, description: Description, bytes: Uint8Array) {
    this.#room = room;
    this.id = id;
    this.sink = sink;
    this.description = description;
    room.library.exchange(this, [], hashesOf(description));
    sink.describe(description, bytes);
    this.resume();
  }

  /** Takes a newer description. What has not changed in it keeps its identity. */
  describe(description: Description, bytes: Uint8Array): void {
    const known = this.description;
    const parent = isSameParent(description.parent, known.parent) ? known.parent : description.parent;
    const meta = isSameMeta(description.meta, known.meta) ? known.meta : description.meta;
    this.description = { ...description, parent, meta };
    const [before, after] = [hashesOf(known), hashesOf(description)];
    const goesOn = before.every((hash, index) => hash === after[index]);
    this.#room.library.exchange(this, before, after);
    if (!goesOn) this.#clips = [];
    if (description.stream !== known.stream || !goesOn || !description.clips !== !known.clips) this.#stop();
    else if (this.state === 'live') this.state = 'lost';
    this.sink.describe(this.description, bytes);
    this.resume();
  }

  /** Takes a pose, of which nothing is kept, and says whether it was decoded. */
  takePose(message: PoseMessage, nowMs: number): boolean {
    return this.#take(message, nowMs, false);
  }

  takeEvent(event: AvatarEvent, nowMs: number): void {
    this.sink.takeEvent(event, this.sink.clock.unwrap(event.wireTime, nowMs), nowMs);
  }

  /** Decodes the poses that were held, if their rig and description are now here. */
  resume(): void {
    this.description.clips?.forEach((hash, index) => (this.#clips[index] ??= this.#room.library.clip(hash)));
    if (this.state === 'waiting') this.#start();
    if (this.frames && this.held.length > 0) this.#retryHeld(-Infinity, -Infinity);
  }

  onSupplied(): void {
    this.resume();
    this.sink.onClips?.();
  }

  /** Whether a clip that it lists has not come. */
  get lacksClips(): boolean {
    return this.#clips.includes(undefined);
  }

  /** The hashes of what it lacks: its rig, or else its clips. Those wait for a pose, so that what plays comes first. */
  findLacking(): number[] {
    const { rigHash, clips = [] } = this.description;
    const rig = this.#room.library.rig(rigHash);
    if (!rig) return [rigHash];
    const newest = new LayeredPose(rig);
    if (!this.frames?.restoreLayered(this.frames.newest, newest)) return [];
    const playing = Array.from({ length: newest.count }, (_, entry) => newest.clipAt(entry));
    return [...playing, ...clips.keys()].flatMap((index) => (this.#clips[index] ? [] : (clips[index] ?? [])));
  }

  end(): void {
    this.#stop();
    this.state = 'ended';
    this.#room.library.exchange(this, hashesOf(this.description), []);
    this.sink.leave();
  }

  #start(): void {
    const rig = this.#room.library.rig(this.description.rigHash);
    const relays = this.sink.job === 'relay';
    const frames =
      rig && new FrameStore(rig, { acceptLate: true, keepAll: relays, plainOnly: !this.description.clips });
    if (!frames || !this.sink.start(rig, frames, this.#clips)) return;
    this.frames = frames;
    this.#filter = relays ? undefined : new StampFilter();
    this.state = 'lost';
  }

  #stop(): void {
    if (this.frames) this.sink.stop();
    this.frames = this.#filter = undefined;
    this.newestMs = -Infinity;
    this.state = 'waiting';
  }

  #take(message: PoseMessage, nowMs: number, isCopy: boolean): boolean {
    const { frames, newestMs } = this;
    const { clock } = this.sink;
    const timeMs = clock.unwrap(message.wireTime, nowMs);
    const verdict = this.#filter?.judge(timeMs, newestMs, clock.latestAt(nowMs), nowMs);
    if (verdict === 'implausible') return this.#refuse('stale');
    if (verdict === 'restart') {
      clock.reset();
      this.#stop();
      this.resume();
      return this.#take(message, nowMs, isCopy);
    }
    const isNewest = timeMs > newestMs || timeMs < newestMs - LEAP_MS;
    if (!frames || message.revision !== (this.description.revision & REVISION_MASK)) {
      return isNewest ? this.#hold(message, timeMs, nowMs, isCopy) : this.#refuse('stale');
    }

    let code = frames.accept(message.packet);
    if (code === 'stale' && isNewest && isKeyframe(message.packet)) {
      // Sequence numbers wrap sooner than times do, so after a long outage only the time knows what is new.
      frames.clear();
      code = frames.accept(message.packet);
    }
    if (code) {
      // Its reference may only have been overtaken.
      if (isNewest && code === 'missing-reference') this.#hold(message, timeMs, nowMs, isCopy);
      if (isNewest) this.state = 'lost';
      return this.#refuse(code);
    }
    this.sink.takePose(message, timeMs, nowMs, isNewest);
    if (!isNewest) return true;
    this.state = 'live';
    this.newestMs = timeMs;
    this.lostSinceMs = Infinity;
    this.#filter?.confirm();
    if (this.held.length > 0) this.#retryHeld(timeMs, nowMs);
    return true;
  }

  #hold(message: PoseMessage, timeMs: number, nowMs: number, isCopy: boolean): false {
    if (this.frames) this.state = 'lost';
    const copy = isCopy ? message : { ...message, packet: new Uint8Array(message.packet) };
    return !this.held.add(copy, timeMs, nowMs) && this.#refuse('undescribed');
  }

  /** Tries the held poses again, but for those at or before `afterMs`. None counts as arriving before `nowMs`. */
  #retryHeld(afterMs: number, nowMs: number): void {
    for (const { message, timeMs, arrivedMs } of this.held.takeAll()) {
      if (timeMs > afterMs) this.#take(message, Math.max(arrivedMs, nowMs), true);
    }
  }

  #refuse(code: string): false {
    this.#room.refuse(code);
    return false;
  }
}
