import { checkFunction, describe } from '../base/index.js';
import { type CodecOptions, resolveEncoderOptions } from '../codec/index.js';
import type { Pose } from '../pose/index.js';
import { createTrackEncoder, type PacketEntry, type TrackStart, type TrackWriter } from '../recording/index.js';
import type { EmitRecord, Meta, PoseRecord, Room } from '../room/index.js';

/**
 * When an avatar moves after standing still, or after a gap longer than `STALL_MS`, its last pose is written again this
 * long before the new one. Otherwise a replay would spread the move over the whole pause.
 */
const MOVE_MS = 1000 / 30;
const STALL_MS = 1100;

/** Every avatar that is present sends a pose within this long, even if it stands still and a heartbeat is lost. */
const ROLL_CALL_MS = 2 * STALL_MS;

/** The most events kept for avatars whose first pose has yet to come. */
const MAX_EARLY_EVENTS = 64;

/** What to record, and how finely. */
export interface RecordingOptions extends Pick<CodecOptions, 'codec' | 'maxError'> {
  /** One avatar's id, or a test of which avatars to record. All of them by default, the player's own too. */
  readonly avatar?: string | ((avatar: Pick<PoseRecord, 'id' | 'peer' | 'local' | 'meta'>) => boolean);
}

/** Where one track's records go. */
export type TrackSink = Omit<TrackWriter, 'frames'>;

/** An avatar that is being recorded, from its first pose with one rig until it leaves or changes its rig. */
interface Stay {
  readonly sink: TrackSink;
  readonly rigHash: number;
  readonly encode: (pose: Pose) => Pick<PacketEntry, 'packet' | 'keyframe'>;
  readonly pose: Pose;
  last: Pick<PoseRecord, 'timeMs' | 'parent' | 'still'> | undefined;
  meta: Meta;
  /** A pose that was dropped for being late was a teleport, so the next one is marked as a teleport instead. */
  owesTeleport: boolean;
}

/**
 * Listens to a room, and turns each avatar's stay into a track of packets. It has no clock but the poses' own times.
 */
export class RoomTap {
  /** The latest moment seen; undefined before the first pose. */
  nowMs: number | undefined;
  /** What encoding or a sink threw. That closes the tap, and is thrown on for the room to report. */
  error: Error | undefined;
  #isClosed = false;
  readonly #stays = new Map<string, Stay>();
  readonly #options: RecordingOptions;
  readonly #addTrack: (start: TrackStart) => TrackSink;
  readonly #subscriptions: (() => void)[];
  #earlyEvents: EmitRecord[] = [];
  #depth = 0;
  #finish: (() => void) | undefined;
  /** The moment of the first pose, and the avatars that were heard soon after it. */
  #startMs: number | undefined;
  readonly #heard = new Set<string>();

  constructor(room: Room, options: RecordingOptions, addTrack: (start: TrackStart) => TrackSink) {
    if (typeof room?.on !== 'function' || typeof room.publish !== 'function' || !room.stats) {
      throw new TypeError(`room must be a room, such as sync.room, got ${describe(room)}`);
    }
    if (typeof options.avatar !== 'string' && options.avatar !== undefined) checkFunction('avatar', options.avatar);
    // A wrong codec or bound should throw here, not at some later pose.
    resolveEncoderOptions({ codec: options.codec, maxError: options.maxError });
    this.#options = options;
    this.#addTrack = addTrack;
    this.#subscriptions = [
      room.on('pose', (record) => this.#guard(() => this.#addPose(record))),
      room.on('emit', (record) => this.#guard(() => this.#addEvent(record))),
      room.on('leave', ({ id }) => this.#guard(() => this.#leave(id, this.nowMs!))),
      room.on('unpublish', (id) => this.#guard(() => this.#leave(id, this.nowMs!))),
    ];
  }

  /** Stops listening, and then runs `finish`. If a sink is what calls this, the pose under way is written first. */
  close(finish: () => void = () => {}): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    this.#finish = finish;
    // The outermost `#guard` runs `finish`, and notes its error if it throws.
    if (this.#depth === 0) this.#guard(() => {});
  }

  /** Runs `work`, and closes the tap if it throws. Calls can nest, because a sink may call into the room or `close`. */
  #guard(work: () => void): void {
    this.#depth++;
    try {
      work();
      if (this.#depth === 1) this.#finish?.();
    } catch (error) {
      this.close();
      this.error = error as Error;
      throw error;
    } finally {
      if (--this.#depth === 0 && this.#isClosed) {
        this.#finish = undefined;
        this.#stays.clear();
      }
    }
  }

  #addEvent(record: EmitRecord): void {
    const stay = this.#stays.get(record.id);
    if (stay) stay.sink.event(record.timeMs, record.name, record.data);
    else this.#earlyEvents = [...this.#earlyEvents.slice(1 - MAX_EARLY_EVENTS), record];
  }

  /** Gives an avatar that was already there its first pose from the start, so that no replay opens with it missing. */
  #addPose(record: PoseRecord): void {
    const startMs = (this.#startMs ??= record.timeMs);
    if (record.timeMs - startMs < ROLL_CALL_MS && !this.#heard.has(record.id)) {
      this.#heard.add(record.id);
      const wasThere = !record.first && !record.teleported;
      if (wasThere && record.timeMs !== startMs) this.#writePose({ ...record, timeMs: startMs });
    }
    this.#writePose(record);
  }

  #writePose(record: PoseRecord): void {
    const { avatar } = this.#options;
    const { id, timeMs, parent, teleported, meta } = record;
    this.nowMs = Math.max(this.nowMs ?? timeMs, timeMs);
    const wanted = typeof avatar === 'function' ? avatar(record) : (avatar ?? id) === id;
    const known = this.#stays.get(id);
    // A pose that arrives after a later one is dropped, since a track only goes forward.
    if (known?.last && timeMs <= known.last.timeMs) {
      known.owesTeleport ||= teleported;
      return;
    }
    if (!wanted || known?.rigHash !== record.rig.hash) this.#leave(id, timeMs);
    if (!wanted) {
      if (this.#earlyEvents.length > 0) this.#earlyEvents = this.#earlyEvents.filter((event) => event.id !== id);
      return;
    }
    const stay = this.#stays.get(id) ?? this.#join(record);
    const { last, sink } = stay;
    // For the player's own avatar, the pose from before the room coded it is used, so that two codings' errors do not
    // add up.
    const pose = record.sent?.source ?? record.pose;
    if (meta !== stay.meta && JSON.stringify(meta) !== JSON.stringify(stay.meta)) sink.meta(timeMs, meta);
    const paused = last && timeMs - last.timeMs > (last.still ? 1.5 * MOVE_MS : STALL_MS);
    if (paused && pose.some((value, at) => value !== stay.pose[at])) {
      sink.packet({ timeMs: timeMs - MOVE_MS, parent: last.parent, ...stay.encode(stay.pose) });
    }
    sink.packet({ timeMs, parent, teleported: teleported || stay.owesTeleport, ...stay.encode(pose) });
    stay.owesTeleport = false;
    stay.pose.set(pose);
    stay.meta = meta;
    stay.last = { timeMs, parent, still: record.still };
    if (last) return;
    const early = this.#earlyEvents.splice(0);
    for (const event of early) if (event.timeMs > timeMs - STALL_MS) this.#addEvent(event);
  }

  #join({ id, peer, rig, meta, timeMs }: PoseRecord): Stay {
    const stay: Stay = {
      sink: this.#addTrack({ id, peer, rig, meta, storage: 'packets', startMs: timeMs }),
      rigHash: rig.hash,
      encode: createTrackEncoder(rig, this.#options),
      pose: rig.rest.slice(),
      last: undefined,
      meta,
      owesTeleport: false,
    };
    this.#stays.set(id, stay);
    return stay;
  }

  #leave(id: string, timeMs: number): void {
    this.#stays.get(id)?.sink.leave(timeMs);
    this.#stays.delete(id);
  }
}
