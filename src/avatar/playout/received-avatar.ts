import { checkNumber } from '../../base/index.js';
import type { ClipList } from '../../clip/index.js';
import type { FrameStore } from '../../codec/index.js';
import { type PlayoutClock, STALL_MS, TICK_MS } from '../../playout/index.js';
import type { Rig } from '../../pose/index.js';
import { ROOM_LIMITS } from '../limits.js';
import type { AvatarEvent, Description, PoseMessage } from '../messages.js';
import { PoseTap } from '../pose-tap.js';
import type { StreamSink } from '../receive/avatar-stream.js';
import type { AvatarIdentity } from '../receive/receiver.js';
import type { RoomCore } from '../room-core.js';
import type { AvatarStats, Meta, RemoteAvatar, Sample } from '../room.js';
import { ArrivalMeter } from './arrival-meter.js';
import { type Audience, audienceOf } from './audience.js';
import { EventQueue } from './event-queue.js';
import { bufferCapacity, PosePlayout, type TimedPose } from './pose-playout.js';
import { PoseRecorder } from './pose-recorder.js';

/** About how many frames a decoder holds as references. */
const DECODER_FRAMES = 32;
/** Before it joins, an avatar waits this long for the clips that are not playing, which its next pose may need. */
const OTHER_CLIPS_MS = 1000;
/** If nothing samples an avatar, a change of its meta is shown this long after its moment. */
const UNSAMPLED_MS = 100;

/** Changes of meta that may wait for their moment. Beyond it the oldest is shown early. */
const MAX_WAITING_METAS = 32;

/** The poses that are being decoded, and where they go. */
interface Intake {
  readonly frames: FrameStore;
  readonly memoryBytes: number;
  playout: PosePlayout;
}

/** Somebody else's avatar on a client: it buffers what its stream decodes, and says what to show. */
export class ReceivedAvatar implements RemoteAvatar, StreamSink {
  readonly [Symbol.toStringTag] = 'RemoteAvatar';
  readonly id: string;
  readonly peer: string;
  readonly job = 'show';
  /** It joins the room with its first pose. */
  state: 'described' | 'joined' | 'left' = 'described';
  meta: Meta = {};
  /** Whether it had teleported by its first pose. */
  beginsWithJump = false;
  readonly clock: PlayoutClock;
  readonly meter = new ArrivalMeter();
  /** How much older the last sample was than the newest pose that could have come by then. */
  protected behindMs = NaN;
  readonly #core: RoomCore;
  readonly #recorder: PoseRecorder;
  #description!: Description;
  #audience!: Audience;
  /** Changes of meta that wait for the moments of their poses. */
  readonly #metas: { readonly meta: Meta; readonly timeMs: number }[] = [];
  /** The time of the earliest pose that has come. */
  #firstMs = Infinity;
  #intake: Intake | undefined;
  /** What is shown, once it has joined. */
  #playout!: PosePlayout;
  /** A new rig's playout, with the meta that goes with it, until its first pose is due. */
  #next: { readonly playout: PosePlayout; readonly startMs: number; readonly sinceMs: number; meta: Meta } | undefined;
  #events: EventQueue | undefined;
  #teleports = 0;
  /** The time at which `#next` was last tried. `onClips` tries again, and is given no time of its own. */
  #nowMs = 0;
  #fixedDelayMs: number | undefined;

  constructor(core: RoomCore, { id, peer }: AvatarIdentity, clock: PlayoutClock) {
    this.id = id;
    this.peer = peer;
    this.clock = clock;
    this.#core = core;
    this.#recorder = new PoseRecorder(new PoseTap(core), clock.intervalMs, (sentMs) => this.#toGameTime(sentMs));
  }

  get rig(): Rig {
    return this.#playout.rig;
  }

  get stats(): AvatarStats {
    const { loss, bytes, bytesPerSecond } = this.meter;
    return { delayMs: this.#fixedDelayMs ?? this.clock.delayMs, loss, bytes, bytesPerSecond };
  }

  setDelay(delayMs: number | undefined): void {
    this.#fixedDelayMs = delayMs === undefined ? undefined : checkNumber('delayMs', delayMs, 0, ROOM_LIMITS.delayMs);
    this.#playout?.setDelay(delayMs);
    this.#next?.playout.setDelay(delayMs);
  }

  sample(gameMs: number): Sample {
    const nowMs = gameMs - this.#core.clockSkewMs;
    if (this.#next) this.#switchIfDue(nowMs);
    const sample = this.#playout.sample(nowMs);
    this.behindMs = this.clock.latestAt(nowMs) - sample.timeMs;
    this.#recorder.runOn(sample.timeMs);
    // Times were rounded for the wire.
    if (this.#metas.length > 0) this.#showMetas(sample.timeMs + TICK_MS / 2);
    if (this.#events) this.#fireEvents(sample.timeMs + TICK_MS / 2);
    return sample;
  }

  /** Call it a few times a second. */
  update(nowMs: number): void {
    this.meter.update(nowMs);
    if (this.#next) this.#switchIfDue(nowMs);
    if (this.state !== 'joined') return;
    const timeMs = this.#playout.buffer.timeAt(nowMs);
    this.#recorder.runOn(timeMs);
    // This is for a game that does not sample the avatar. In one that does, `sample` has shown these changes by now.
    if (this.#metas.length > 0) this.#showMetas(timeMs - UNSAMPLED_MS);
  }

  /** Whether its first pose is here, and that pose's moment has come. */
  isDue(nowMs: number): boolean {
    return this.state === 'joined' && this.#playout.buffer.timeAt(nowMs) >= this.#firstMs;
  }

  /** Tells recorders that it is still where it was, if it is at rest. */
  restate(nowMs: number): void {
    const newest = this.state === 'joined' ? this.#playout.buffer.newest : undefined;
    if (!newest?.still || newest.layers.runsOn) return;
    // A pose that is on its way may have been stamped a little before now.
    const timeMs = Math.max(newest.timeMs, nowMs - this.clock.arrivalOffsetMs - this.clock.delayMs);
    this.#record(this.#playout, { ...newest, timeMs }, false, false);
  }

  describe(description: Description): void {
    this.#description = description;
    (this.#audience ??= audienceOf(this.#core, this, description)).describe(description);
  }

  start(rig: Rig, frames: FrameStore, clips: ClipList): boolean {
    if (!this.#core.hasMemory()) return false;
    const memoryBytes = rig.rest.byteLength * (bufferCapacity(this.clock.intervalMs) + DECODER_FRAMES);
    this.#core.poseMemoryBytes += memoryBytes;
    this.#intake = { frames, memoryBytes, playout: new PosePlayout(rig, clips, this.clock) };
    return true;
  }

  onClips(): void {
    if (this.#next) this.#switchIfDue(this.#nowMs);
  }

  stop(): void {
    this.#core.poseMemoryBytes -= this.#intake!.memoryBytes;
    this.#intake = undefined;
  }

  takePose({ still, teleports }: PoseMessage, timeMs: number, nowMs: number, isNewest: boolean): void {
    const intake = this.#intake!;
    const { frames } = intake;
    const { meta, parent } = this.#description;
    if (intake.playout !== (this.#next?.playout ?? this.#playout)) this.#queuePlayout(intake, timeMs, nowMs);
    const { playout } = intake;
    const timed = playout.borrow();
    frames.restoreLayered(frames.accepted, timed.layers);
    timed.timeMs = timeMs;
    timed.still = still;
    timed.cut = teleports;
    timed.parent = parent;
    this.meter.countPose(frames);
    playout.insert(timed, nowMs);
    if (timeMs < this.#firstMs) [this.#firstMs, this.beginsWithJump] = [timeMs, teleports > 0];
    if (!isNewest) return;

    const hasJoined = this.state === 'joined';
    const teleported = teleports !== this.#teleports;
    this.#teleports = teleports;
    if (this.#next) {
      this.#next.meta = meta;
      this.#switchIfDue(nowMs);
    } else if (meta !== (this.#metas.at(-1)?.meta ?? this.meta)) {
      if (this.#metas.push({ meta, timeMs }) > MAX_WAITING_METAS) this.#showMetas(this.#metas[0]!.timeMs);
    }
    if (hasJoined && this.#recorder.isOpen) this.#record(playout, timed, false, teleported);
  }

  takeEvent(event: AvatarEvent, sentMs: number, nowMs: number): void {
    const core = this.#core;
    this.#events ??= new EventQueue(() => core.refuse('too-many-events'));
    if (!this.#events.add(event, sentMs)) return;
    const timeMs = this.clock.started ? this.#toGameTime(sentMs) : nowMs + core.clockSkewMs;
    const { name, data } = event;
    const identity = this.#audience.recordedAs;
    if (identity) core.emit('emit', { ...identity, local: false, name, data, timeMs });
  }

  countBytes(bytes: number): void {
    this.meter.bytes += bytes;
  }

  /** Fires the events that are still waiting, and leaves the room. */
  leave(): void {
    const hasJoined = this.state === 'joined';
    this.state = 'left';
    this.#next = undefined;
    if (hasJoined) this.#showMetas(Infinity);
    if (hasJoined && this.#events) this.#fireEvents(Infinity);
    this.#audience.leave(hasJoined);
  }

  #toGameTime(sentMs: number): number {
    return sentMs + this.clock.arrivalOffsetMs + this.#core.clockSkewMs;
  }

  /** Takes the first pose of a new stream, whose playout waits in `#next` unless the last one can go on. */
  #queuePlayout(intake: Intake, timeMs: number, nowMs: number): void {
    const { playout } = intake;
    const rewound = timeMs < (this.#playout?.buffer.newest!.timeMs ?? -Infinity);
    const last = this.#next?.playout ?? this.#playout;
    // If only the sender's encoder is new, the motion goes on through the same buffer, so that no seam shows.
    if (last?.rig === playout.rig && last.clips === playout.clips && !rewound) return void (intake.playout = last);
    playout.setDelay(this.#fixedDelayMs);
    if (rewound && timeMs < this.clock.latestAt(nowMs) - STALL_MS / 2) this.clock.reset();
    const startMs = this.state === 'joined' && !rewound ? timeMs : -Infinity;
    this.#next = { playout, meta: this.#description.meta, startMs, sinceMs: nowMs };
  }

  /** Shows the next playout once the old one has been played up to its first pose, and its clips are here. */
  #switchIfDue(nowMs: number): void {
    const { playout, startMs, sinceMs, meta } = this.#next!;
    const { buffer, clips } = playout;
    const newest = buffer.newest!;
    this.#nowMs = nowMs;
    if (buffer.timeAt(nowMs) < startMs || !playout.hasClipsAt(nowMs)) return;
    const isJoining = this.state === 'described';
    if (isJoining && clips.includes(undefined) && nowMs - sinceMs < OTHER_CLIPS_MS) return;
    this.#next = undefined;
    this.#core.guard.batch(() => {
      this.#showMetas(Infinity);
      this.#show(playout, meta);
      if (isJoining) this.#record(playout, newest, true, false);
    });
  }

  #show(playout: PosePlayout, meta: Meta): void {
    const core = this.#core;
    const [shown, oldMeta] = [this.#playout, this.meta];
    this.#playout = playout;
    this.meta = meta;
    if (this.state === 'described') {
      this.state = 'joined';
      return this.#audience.join();
    }
    core.guard.batch(() => {
      if (meta !== oldMeta) this.#audience.change('meta');
      if (shown.rig.hash !== playout.rig.hash) this.#audience.change('rig');
    });
  }

  #record({ rig, clips }: PosePlayout, timed: TimedPose, first: boolean, teleported: boolean): void {
    const identity = this.#audience.recordedAs;
    if (identity)
      this.#recorder.add(
        { ...identity, local: false, rig, meta: this.#description.meta },
        clips,
        timed,
        first,
        teleported,
      );
  }

  #showMetas(untilMs: number): void {
    while (this.#metas.length > 0 && this.#metas[0]!.timeMs <= untilMs)
      this.#show(this.#playout, this.#metas.shift()!.meta);
  }

  #fireEvents(untilMs: number): void {
    for (let event; (event = this.#events!.takeDue(untilMs));) this.#audience.event(event.name, event.data);
  }
}
