import { checkNumber } from '../base/index.js';
import { createDecoder, type Decoder, isKeyframe } from '../codec/index.js';
import { type PlayoutClock, STALL_MS, TICK_MS, unwrapTime } from '../playout/index.js';
import type { Rig } from '../pose/index.js';
import { ArrivalMeter } from './arrival-meter.js';
import {
  type AvatarEvent,
  type Description,
  type Frame,
  isSameMeta,
  isSameParent,
  REVISION_MASK,
} from './avatar-messages.js';
import { EventQueue } from './event-queue.js';
import { HeldFrames } from './held-frames.js';
import { ROOM_LIMITS } from './limits.js';
import { bufferCapacity, PosePlayout, type TimedPose } from './pose-playout.js';
import type { RoomCore } from './room-core.js';
import type { AvatarStats, Meta, RemoteAvatar, Sample } from './room.js';
import { TimelineGuard } from './timeline-guard.js';

/** About how many frames a decoder holds as references. */
const DECODER_FRAMES = 32;
/** A pose that this many others wait for is lost, not overtaken. */
const OVERTAKING_FRAMES = 4;
/** One overtaken pose in the meter's hundred stays below this. */
const NOTABLE_LOSS = 0.015;

/** One rig's run of poses through one decoder. */
interface Stream {
  readonly decoder: Decoder;
  playout: PosePlayout;
  readonly guard: TimelineGuard;
  readonly memoryBytes: number;
}

/**
 * The receiving side of an avatar: turns its messages, in any order, into what to show. It joins the room with its
 * first decoded pose, and a new description takes effect with the first pose that belongs to it.
 */
export class ReceivedAvatar implements RemoteAvatar {
  readonly id: string;
  readonly peer: string;
  meta: Meta = {};
  readonly clock: PlayoutClock;
  /** The room adds the avatar's bytes to it. */
  readonly meter = new ArrivalMeter();
  readonly #core: RoomCore;
  #description: Description;
  /** Undefined while the described rig is not here. */
  #stream: Stream | undefined;
  /** What is shown. Undefined before the avatar joins. */
  #playout: PosePlayout | undefined;
  /** A new stream's playout, with the meta that goes with it, until its first pose is due. */
  #next: { readonly playout: PosePlayout; readonly startMs: number; meta: Meta } | undefined;
  #events: EventQueue | undefined;
  readonly #held = new HeldFrames();
  #teleports = 0;
  #lost = true;
  #left = false;
  #fixedDelayMs: number | undefined;

  constructor(core: RoomCore, id: string, peer: string, description: Description, clock: PlayoutClock) {
    this.id = id;
    this.peer = peer;
    this.clock = clock;
    this.#core = core;
    this.#description = description;
    core.rigs.retain(description.rigHash);
    this.resume();
  }

  get rig(): Rig {
    return this.#playout!.rig;
  }

  get stats(): AvatarStats {
    const { loss, bytes, bytesPerSecond } = this.meter;
    return { delayMs: this.#fixedDelayMs ?? this.clock.delayMs, loss, bytes, bytesPerSecond };
  }

  /** The newest description that has come, which may not be in effect yet. */
  get description(): Description {
    return this.#description;
  }

  /** Whether it cannot go on without its description and a keyframe. */
  get needsRefresh(): boolean {
    return this.#lost && this.#stream !== undefined;
  }

  /** Whether some of its poses have lately failed to arrive. */
  get losesPoses(): boolean {
    const isStuck = this.#held.length >= OVERTAKING_FRAMES && this.#stream?.playout.buffer.newest !== undefined;
    return isStuck || this.meter.loss > NOTABLE_LOSS;
  }

  /** The hash of the rig that it waits for, if any. */
  get missingRig(): number | undefined {
    return this.#core.rigs.lacks(this.#description.rigHash) ? this.#description.rigHash : undefined;
  }

  setDelay(delayMs: number | undefined): void {
    this.#fixedDelayMs = delayMs === undefined ? undefined : checkNumber('delayMs', delayMs, 0, ROOM_LIMITS.delayMs);
    this.#playout?.setDelay(delayMs);
    this.#next?.playout.setDelay(delayMs);
  }

  sample(nowMs: number): Sample {
    if (this.#next) this.#switchIfDue(nowMs);
    const sample = this.#playout!.sample(nowMs);
    // Times were rounded for the wire.
    if (this.#events) this.#fireEvents(sample.timeMs + TICK_MS / 2);
    return sample;
  }

  /** Takes a description, unless it is older than the one held. */
  describe(description: Description): void {
    const known = this.#description;
    if (this.#left || description.revision <= known.revision) return;
    const parent = isSameParent(description.parent, known.parent) ? known.parent : description.parent;
    const meta = isSameMeta(description.meta, known.meta) ? known.meta : description.meta;
    this.#description = { ...description, parent, meta };
    if (description.stream !== known.stream || description.rigHash !== known.rigHash) {
      this.#core.rigs.retain(description.rigHash);
      this.#core.rigs.release(known.rigHash);
      this.#endStream();
    }
    this.resume();
  }

  /** Takes a frame, of which nothing is kept. Returns the pose's sequence number if it was decoded. */
  receiveFrame(frame: Frame, nowMs: number): number | undefined {
    if (this.#left) return undefined;
    const stream = this.#stream;
    const timeMs = this.#unwrap(frame.wireTime, nowMs);
    const verdict = stream?.guard.judge(timeMs, this.clock.latestAt(nowMs), nowMs);
    if (verdict === 'implausible') return this.#refuse('stale');
    if (verdict === 'restart') {
      this.clock.reset();
      this.#endStream();
      this.resume();
      return this.receiveFrame(frame, nowMs);
    }
    if (stream && frame.revision === (this.#description.revision & REVISION_MASK)) {
      return this.#decode(stream, frame, timeMs, nowMs);
    }
    if (stream && timeMs <= stream.guard.newestMs) return this.#refuse('stale');
    return this.#hold(frame, timeMs, nowMs);
  }

  /** Says that the next frame comes from another encoder, with sequence numbers of its own. */
  forgetReferences(): void {
    this.#stream?.decoder.reset();
    this.meter.restart();
  }

  receiveEvent(event: AvatarEvent, nowMs: number): void {
    const sentMs = this.#unwrap(event.wireTime, nowMs);
    this.#events ??= new EventQueue(() => this.#refuse('too-many-events'));
    if (this.#left || !this.#events.add(event, sentMs)) return;
    const timeMs = this.clock.started ? sentMs + this.clock.arrivalOffsetMs : nowMs;
    const { name, data } = event;
    this.#core.events.emit('emit', { id: this.id, peer: this.peer, local: false, name, data, timeMs });
  }

  /** Decodes the frames that were waiting, if their rig and description are now here. */
  resume(): void {
    if (this.#left) return;
    this.#stream ??= this.#startStream();
    if (this.#stream) this.#retryHeld(-Infinity, -Infinity);
  }

  /** Call it a few times a second. */
  update(nowMs: number): void {
    this.meter.update(nowMs);
    if (!this.#stream) this.resume();
    if (this.#next) this.#switchIfDue(nowMs);
  }

  /** Fires the events that are still waiting, and leaves the room. */
  leave(): void {
    if (this.#left) return;
    this.#left = true;
    this.#endStream();
    this.#core.rigs.release(this.#description.rigHash);
    if (!this.#playout) return;
    if (this.#events) this.#fireEvents(Infinity);
    this.#core.avatars.delete(this.id);
    this.#core.events.emit('leave', this);
  }

  #refuse(code: string): undefined {
    this.#core.refuse(code);
    return undefined;
  }

  #unwrap(wireTime: number, nowMs: number): number {
    return this.clock.started ? unwrapTime(wireTime, this.clock.latestAt(nowMs)) : wireTime * TICK_MS;
  }

  #startStream(): Stream | undefined {
    const core = this.#core;
    const rig = core.rigs.get(this.#description.rigHash);
    if (!rig || !core.hasMemory()) return undefined;
    const memoryBytes = rig.rest.byteLength * (bufferCapacity(this.clock.intervalMs) + DECODER_FRAMES);
    core.poseMemoryBytes += memoryBytes;
    const decoder = createDecoder(rig, { acceptLate: true });
    return { decoder, playout: new PosePlayout(rig, this.clock), guard: new TimelineGuard(), memoryBytes };
  }

  #endStream(): void {
    this.#core.poseMemoryBytes -= this.#stream?.memoryBytes ?? 0;
    this.#stream = undefined;
    this.#lost = true;
    this.meter.restart();
  }

  #hold(frame: Frame, timeMs: number, nowMs: number): undefined {
    this.#lost = true;
    return this.#held.add(frame, timeMs, nowMs) ? undefined : this.#refuse('undescribed');
  }

  /** Tries the held frames again, but for those at or before `afterMs`. None counts as arriving before `nowMs`. */
  #retryHeld(afterMs: number, nowMs: number): void {
    for (const { frame, timeMs, arrivedMs } of this.#held.takeAll()) {
      if (timeMs > afterMs) this.receiveFrame(frame, Math.max(arrivedMs, nowMs));
    }
  }

  #decode(stream: Stream, frame: Frame, timeMs: number, nowMs: number): number | undefined {
    const { decoder, guard } = stream;
    const newest = timeMs > guard.newestMs;
    const timed = stream.playout.borrow();
    let result = decoder.decode(frame.packet, timed.pose);
    if (!result.ok && result.code === 'stale' && newest && isKeyframe(frame.packet)) {
      // Sequence numbers wrap sooner than times do, so after a long outage only the time knows what is new.
      decoder.reset();
      this.meter.restart();
      result = decoder.decode(frame.packet, timed.pose);
    }
    if (!result.ok) {
      stream.playout.recycle(timed);
      this.#lost ||= newest;
      // Its reference may only have been overtaken.
      if (newest && result.code === 'missing-reference') this.#hold(frame, timeMs, nowMs);
      return this.#refuse(result.code);
    }
    timed.timeMs = timeMs;
    timed.still = frame.still;
    timed.cut = frame.teleports;
    timed.parent = this.#description.parent;
    this.meter.countPose(result.sequence);
    if (stream.playout !== (this.#next?.playout ?? this.#playout)) this.#queuePlayout(stream, timeMs, nowMs);
    const { playout } = stream;
    playout.insert(timed, nowMs);
    if (!newest) return result.sequence;

    const first = this.#playout === undefined;
    const teleported = !first && frame.teleports !== this.#teleports;
    this.#teleports = frame.teleports;
    guard.accept(timeMs);
    this.#lost = false;
    const { meta } = this.#description;
    if (this.#next) {
      this.#next.meta = meta;
      this.#switchIfDue(nowMs);
    } else if (meta !== this.meta) this.#show(playout, meta);
    if (this.#core.events.has('pose')) this.#tap(playout.rig, meta, timed, first, teleported);
    if (this.#held.length > 0) this.#retryHeld(timeMs, nowMs);
    return result.sequence;
  }

  #queuePlayout(stream: Stream, timeMs: number, nowMs: number): void {
    const { playout } = stream;
    const rewound = timeMs < (this.#playout?.buffer.newest!.timeMs ?? -Infinity);
    const last = this.#next?.playout ?? this.#playout;
    // With only the encoder new, the motion goes on through the same buffer, and shows no seam.
    if (last?.rig === playout.rig && !rewound) return void (stream.playout = last);
    playout.setDelay(this.#fixedDelayMs);
    if (rewound && timeMs < this.clock.latestAt(nowMs) - STALL_MS / 2) this.clock.reset();
    this.#next = { playout, meta: this.#description.meta, startMs: this.#playout && !rewound ? timeMs : -Infinity };
  }

  /** Shows the next playout once the old one has been played up to its first pose. */
  #switchIfDue(nowMs: number): void {
    const next = this.#next!;
    if (this.#left || next.playout.buffer.timeAt(nowMs) < next.startMs) return;
    this.#next = undefined;
    this.#show(next.playout, next.meta);
  }

  #show(playout: PosePlayout, meta: Meta): void {
    const { avatars, events } = this.#core;
    const [shown, oldMeta] = [this.#playout, this.meta];
    this.#playout = playout;
    this.meta = meta;
    if (!shown) {
      avatars.set(this.id, this);
      return events.emit('join', this);
    }
    if (this.meta !== oldMeta) events.emit('change', this, 'meta');
    if (shown.rig.hash !== playout.rig.hash && !this.#left) events.emit('change', this, 'rig');
  }

  #tap(rig: Rig, meta: Meta, timed: TimedPose, first: boolean, teleported: boolean): void {
    const { id, peer } = this;
    const { pose, parent, still } = timed;
    const timeMs = timed.timeMs + this.clock.arrivalOffsetMs;
    this.#core.events.emit('pose', {
      id,
      peer,
      local: false,
      rig,
      meta,
      pose,
      timeMs,
      parent,
      first,
      teleported,
      still,
    });
  }

  #fireEvents(untilMs: number): void {
    for (let event; (event = this.#events!.takeDue(untilMs));) {
      this.#core.events.emit('event', this, event.name, event.data);
    }
  }
}
