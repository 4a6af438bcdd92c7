import { checkNumber, checkTime, TokenBucket } from '../base/index.js';
import { createEncoder, type Delivery, type Encoder, type EncoderOptions, isKeyframe } from '../codec/index.js';
import { TICK_MS, wrapTime } from '../playout/index.js';
import { checkRig, type Pose, type Rig } from '../pose/index.js';
import {
  copyMeta,
  copyParent,
  type Description,
  encodeEvent,
  type Frame,
  isSameMeta,
  isSameParent,
} from './avatar-messages.js';
import { HEARTBEAT_MS, ROOM_LIMITS } from './limits.js';
import type { RoomCore } from './room-core.js';
import type { Json, Meta, Parent, PoseRecord, Publication, PublishOptions } from './room.js';
import { SendSchedule } from './send-schedule.js';

/** With no pose from the game for this long, the avatar counts as standing still. */
const IDLE_MS = 250;
/** A pose stamped this far before the last means that the game's clock has started again. */
const REWIND_MS = 250;
/** Messages that may wait for an update. Beyond it they are stale, and a keyframe takes their place. */
const MAX_QUEUED = 32;
/** A heartbeat may go this early, or a timer of one second that fired a little soon would skip a beat. */
const QUIET_SLACK_MS = 10;
const REFRESHES_PER_SECOND = 4;
const REFRESH_BURST_SECONDS = 0.75;

/** What an avatar hands its room to carry. A description that is not new is for those who asked for it. */
export type AvatarMessage =
  | { readonly kind: 'frame'; readonly frame: Frame }
  | { readonly kind: 'description'; readonly description: Description; readonly isNew: boolean }
  | { readonly kind: 'event'; readonly event: Uint8Array };

/** What a published avatar needs from the room that carries it. */
export interface Carriage {
  readonly core: RoomCore;
  readonly peer: string;
  /** When it changes, the next pose starts a stream that suits it. */
  readonly delivery: Delivery;
  /** True while receivers tell of lost poses. */
  readonly isLosing?: boolean;
  /** While false, poses are skipped before they are encoded. */
  canSend(): boolean;
}

/** One rig's run of poses through one encoder. */
interface Stream {
  readonly rig: Rig;
  readonly delivery: Delivery;
  readonly encoder: Encoder;
  /** The game's last pose, for heartbeats. */
  readonly pose: Pose;
  /** The frames sent since the last keyframe, and the last of them. */
  sinceKeyframe: number;
  lastFrame?: Frame;
  /** Scratch for `pose` listeners. */
  restored?: Pose;
}

/** The sending side of an avatar: turns the game's calls into messages, which the room takes and carries. */
export class PublishedAvatar implements Publication {
  readonly id: string;
  /** True once unpublished. Its last messages can still be taken. */
  ended = false;
  readonly #carriage: Carriage;
  readonly #encoderOptions: EncoderOptions;
  readonly #promised: Delivery;
  readonly #rate: number;
  readonly #schedule: SendSchedule;
  readonly #refreshes = new TokenBucket(REFRESHES_PER_SECOND, REFRESH_BURST_SECONDS);
  readonly #queue: AvatarMessage[] = [];
  readonly #events: Uint8Array[] = [];

  /** The stream being sent, and the one that the game's next pose will start. */
  #stream: Stream | undefined;
  #nextStream: Stream | undefined;
  #meta: Meta;
  #parent: Parent = null;
  #streams = 0;
  #revision = 0;
  #teleports = 0;
  #eventSequence = 0;
  #revised = false;
  #teleporting = false;
  #refreshWanted = false;

  /** On the poses' clock: the last frame, and the game's last pose. */
  #frameMs = -Infinity;
  #poseMs = -Infinity;
  /** How long to stay quiet after the last frame if nothing changes. Zero while moving. */
  #quietMs = 0;
  /** On the room's clock: the last update, and the one that followed the game's last pose. */
  #nowMs = 0;
  #posedAtMs: number | undefined;
  /** The room's clock less the poses'. */
  #toRoomMs = 0;

  constructor(carriage: Carriage, id: string, rig: Rig, options: PublishOptions = {}) {
    const { meta = {}, rate = 30, ...codecOptions } = options;
    this.id = id;
    this.#carriage = carriage;
    this.#encoderOptions = codecOptions;
    this.#promised = carriage.delivery;
    this.#rate = checkNumber('rate', rate, 1, ROOM_LIMITS.rate);
    this.#schedule = new SendSchedule(rate);
    this.#meta = copyMeta(meta);
    this.#nextStream = this.#createStream(rig);
  }

  /** The rig of the frames being sent. Undefined before the first. */
  get rig(): Rig | undefined {
    return this.#stream?.rig;
  }

  isDue(timeMs: number): boolean {
    const wanted =
      this.#schedule.isDue(timeMs) || this.#isRewind(timeMs) || (this.#refreshDue && timeMs > this.#poseMs);
    return wanted && !this.ended && this.#carriage.canSend();
  }

  send(pose: Pose, timeMs: number, parent: Parent = null, roomTimeMs = timeMs): void {
    checkTime(timeMs);
    checkTime(roomTimeMs);
    const nextParent = isSameParent(parent, this.#parent) ? this.#parent : copyParent(parent);
    if (this.ended || !this.#carriage.canSend()) return;
    const rewound = this.#isRewind(timeMs);
    let stream = this.#nextStream ?? this.#stream!;
    if (rewound || stream.delivery !== this.#carriage.delivery) stream = this.#createStream(stream.rig);
    if (this.#refreshDue) stream.encoder.requestKeyframe();
    // This throws on a bad pose, so nothing changes before it.
    const packet = stream.encoder.encodeIfChanged(pose);

    if (stream !== this.#stream) this.#start(stream);
    if (rewound) {
      this.#frameMs = -Infinity;
      this.#schedule.restart(timeMs);
    } else this.#schedule.advance(timeMs);
    const teleported = this.#teleporting;
    const reparented = nextParent !== this.#parent;

    stream.pose.set(pose);
    this.#poseMs = timeMs;
    this.#posedAtMs = undefined;
    this.#toRoomMs = roomTimeMs - timeMs;
    this.#parent = nextParent;
    this.#revised ||= reparented;
    this.#teleporting = false;
    if (teleported) this.#teleports++;
    if (packet || teleported || reparented) this.#queueFrame(packet, timeMs, false, teleported);
    else this.#standStill(timeMs);
  }

  teleport(): void {
    this.#teleporting = true;
  }

  setRig(rig: Rig): void {
    this.#nextStream = checkRig(rig).hash === this.rig?.hash ? undefined : this.#createStream(rig);
  }

  setMeta(meta: Meta): void {
    const copy = copyMeta(meta);
    if (isSameMeta(copy, this.#meta)) return;
    this.#meta = copy;
    this.#revised = true;
  }

  emit(name: string, data: Json | undefined, timeMs: number, roomTimeMs = timeMs): void {
    checkTime(roomTimeMs);
    const event = encodeEvent({ sequence: this.#eventSequence, wireTime: wrapTime(checkTime(timeMs)), name, data });
    if (this.ended) return;
    this.#eventSequence++;
    const { core, peer } = this.#carriage;
    core.events.emit('emit', { id: this.id, peer, local: true, name, data, timeMs: roomTimeMs });
    if (this.#events.push(event) <= ROOM_LIMITS.pendingEvents) return;
    this.#events.shift();
    const message = `more than ${ROOM_LIMITS.pendingEvents} events waited to be sent, so the oldest were dropped`;
    core.report('too-many-events', message);
  }

  unpublish(): void {
    if (this.ended) return;
    this.ended = true;
    const { rigs, events } = this.#carriage.core;
    if (this.#stream) rigs.release(this.#stream.rig.hash);
    events.emit('unpublish', this.id);
  }

  /** Has the description and a keyframe sent, for receivers that are new or lost. Many calls get one reply. */
  refresh(): void {
    this.#refreshWanted = true;
  }

  /** With `acked` delivery: the pose with this sequence number has arrived. */
  acknowledge(sequence: number): void {
    this.#stream?.encoder.acknowledge(sequence);
  }

  /** Hands over what is waiting, in order, with a heartbeat if one is due. Call it at each update that may send. */
  takeMessages(nowMs: number, sink: (message: AvatarMessage) => void): void {
    if (!this.#stream) return;
    this.#posedAtMs ??= nowMs;
    // Idleness is judged at the last update, since after a stall this one may come just before a fresh pose.
    const idle = this.#nowMs - this.#posedAtMs > IDLE_MS + this.#schedule.intervalMs;
    this.#nowMs = nowMs;
    if (idle && !this.ended) {
      const timeMs = this.#poseMs + nowMs - this.#posedAtMs;
      if (this.#standStill(timeMs)) this.#schedule.restart(timeMs);
    }
    if (this.#queue.length > 0) for (const message of this.#queue.splice(0)) sink(message);
    if (this.#events.length > 0) for (const event of this.#events.splice(0)) sink({ kind: 'event', event });
  }

  get #refreshDue(): boolean {
    return this.#refreshWanted && this.#refreshes.level(this.#nowMs) >= 1;
  }

  #isRewind(timeMs: number): boolean {
    // A clock that is merely paused falls behind the heartbeats too.
    return timeMs < this.#frameMs - REWIND_MS && timeMs !== this.#poseMs;
  }

  #createStream(rig: Rig): Stream {
    const { delivery } = this.#carriage;
    const options = { ...this.#encoderOptions, delivery };
    // An interval that was chosen for one delivery may be out of range for another.
    if (delivery !== this.#promised) delete options.keyframeInterval;
    return {
      rig,
      delivery,
      encoder: createEncoder(rig, options),
      pose: new Float32Array(rig.poseLength),
      sinceKeyframe: 0,
    };
  }

  #start(stream: Stream): void {
    const { rigs } = this.#carriage.core;
    rigs.retain(stream.rig.hash);
    rigs.supply(stream.rig);
    if (this.#stream) rigs.release(this.#stream.rig.hash);
    this.#stream = stream;
    this.#nextStream = undefined;
    this.#streams++;
    this.#revised = true;
  }

  /** Repeats the last pose if anyone needs it, and says whether it did. */
  #standStill(timeMs: number): boolean {
    if (timeMs - this.#frameMs < this.#quietMs - QUIET_SLACK_MS && !this.#revised && !this.#refreshDue) return false;
    if (this.#refreshDue) this.#stream!.encoder.requestKeyframe();
    this.#queueFrame(undefined, timeMs, true, false);
    return true;
  }

  #queueFrame(encoded: Uint8Array | undefined, timeMs: number, still: boolean, teleported: boolean): void {
    const stream = this.#stream!;
    const packet = encoded ?? stream.encoder.encode(stream.pose);
    const refreshing = this.#refreshDue;
    if (refreshing) {
      this.#refreshes.spend(1);
      this.#refreshWanted = false;
    }
    if (this.#queue.length >= MAX_QUEUED) {
      this.#queue.length = 0;
      this.refresh();
    }
    stream.sinceKeyframe = isKeyframe(packet) ? 0 : stream.sinceKeyframe + 1;
    // The frame after a keyframe holds its only copy. Losing both would spoil every pose up to the next keyframe.
    if (stream.sinceKeyframe === 2 && this.#carriage.isLosing)
      this.#queue.push({ kind: 'frame', frame: stream.lastFrame! });
    const first = this.#revision === 0;
    if (this.#revised) this.#revision++;
    const revision = this.#revision;
    if (this.#revised || refreshing) {
      const [rigHash, rate, parent, meta] = [stream.rig.hash, this.#rate, this.#parent, this.#meta];
      const description = { revision, stream: this.#streams, rigHash, rate, parent, meta };
      this.#queue.push({ kind: 'description', description, isNew: this.#revised });
    }
    this.#revised = false;

    // Where packets get lost, the final pose is repeated at growing intervals, until they reach the heartbeat's.
    const backOffMs = Math.min(HEARTBEAT_MS, 2 * this.#quietMs || this.#schedule.intervalMs / 2);
    this.#quietMs = !still ? 0 : this.#carriage.delivery === 'ordered' ? HEARTBEAT_MS : backOffMs;
    this.#frameMs = Math.max(timeMs, this.#frameMs + TICK_MS);
    const wireTime = wrapTime(this.#frameMs);
    stream.lastFrame = { wireTime, still, teleports: this.#teleports, revision, packet };
    this.#queue.push({ kind: 'frame', frame: stream.lastFrame });

    if (this.#carriage.core.events.has('pose')) this.#tap(stream, packet, { first, teleported, still });
  }

  #tap(stream: Stream, packet: Uint8Array, flags: Pick<PoseRecord, 'first' | 'teleported' | 'still'>): void {
    const { core, peer } = this.#carriage;
    const pose = (stream.restored ??= new Float32Array(stream.rig.poseLength));
    stream.encoder.restore(pose);
    const sent = { source: stream.pose, bytes: packet.length, keyframe: isKeyframe(packet) };
    const [id, rig, meta, parent] = [this.id, stream.rig, this.#meta, this.#parent];
    const timeMs = this.#frameMs + this.#toRoomMs;
    core.events.emit('pose', { id, peer, local: true, rig, meta, pose, timeMs, parent, ...flags, sent });
  }
}
