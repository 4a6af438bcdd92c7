import { checkFinite, checkNumber, codedError, Emitter, explain, type Subscribe } from '../base/index.js';
import {
  lastAtOrBefore,
  readRecording,
  type Recording,
  RECORDING_LIMITS,
  type Track,
  trackAt,
  tracksById,
} from '../recording/index.js';
import type { Room, RoomEvents, RoomStats } from '../room/index.js';
import { eventsBetween, metaAt, type Playhead, ReplayedAvatar } from './replayed-avatar.js';

const MAX_SPEED = 1000;

/** Each avatar shown holds a decoder, so a file may not ask for any number of them. */
const MAX_AVATARS = 4096;
const MAX_HELD_BYTES = 2 ** 28;

/** Roughly what showing a track holds in memory: a block of its poses, or a decoder's references. */
function heldBytes(track: Track | undefined): number {
  if (!track) return 0;
  const poses = track.storage === 'lossless' ? Math.min(track.frameCount, RECORDING_LIMITS.blockFrames) : 0;
  return track.rig.rest.byteLength * Math.max(poses, 32);
}

/** A longer wait between two updates, as in a hidden tab, counts as this long. */
const MAX_STEP_MS = 1000;

/** A stretch of the recording that has just been played, and whether it reaches the end. */
type Span = [fromMs: number, toMs: number, isEnd: boolean];

/** How a replay starts. Each can be changed later. */
export interface ReplayOptions {
  /** How fast it plays. 1 by default, which is real time. Below 0 it plays backwards, and fires no events. */
  readonly speed?: number;
  /** Whether it starts again when it reaches the end. False by default. */
  readonly loop?: boolean;
  /** Whether it starts paused. False by default. */
  readonly paused?: boolean;
}

/** A recording played as a room: give it to `createPoseSync({ room })`. It takes its time from `update`. */
export interface Replay extends Room {
  /** What it plays. */
  readonly recording: Recording;
  /** The moment shown, from 0 to the recording's `durationMs`. */
  readonly timeMs: number;
  /** Whether it has played to the end, where it holds the last poses. Never true while it loops. */
  readonly ended: boolean;
  /** How fast it plays, where 1 is real time. Below 0 it plays backwards, and fires no events. */
  speed: number;
  /** Whether it starts again when it reaches the end. */
  loop: boolean;
  /** Whether it stands still at `timeMs`. */
  paused: boolean;
  /** Jumps to a moment, clamped to the recording. Events in between do not fire. */
  seek(timeMs: number): void;
}

/** Plays a `.pose` file, or the recording read from one. Throws a `RecordingError` as `readRecording` does. */
export function createReplay(source: Recording | Uint8Array | ArrayBuffer, options: ReplayOptions = {}): Replay {
  return new ReplayRoom(
    (source as Recording)?.tracks ? (source as Recording) : readRecording(source as Uint8Array),
    options,
  );
}

class ReplayRoom implements Replay, Playhead {
  readonly [Symbol.toStringTag] = 'Replay';
  readonly recording: Recording;
  readonly avatars = new Map<string, ReplayedAvatar>();
  readonly stats: RoomStats = {
    packets: { sent: 0, received: 0 },
    channels: {},
    roundTripMs: undefined,
    jitterMs: 0,
    loss: 0,
    refused: {},
  };
  readonly on: Subscribe<RoomEvents>;
  loop: boolean;
  paused: boolean;
  timeMs = 0;
  jumps = 0;
  readonly #events = new Emitter<RoomEvents>((error, name) => {
    if (name !== 'error') this.#report('listener-threw', error);
  });
  readonly #tracks: ReadonlyMap<string, readonly Track[]>;
  readonly #reported = new Set<string>();
  #heldBytes = 0;
  #speed = 1;
  #clockMs: number | undefined;
  /** Events before this moment have fired, or were skipped. */
  #firedToMs = 0;
  /** Whether it has looped round since the last update. */
  #wrapped = false;
  #closed = false;

  constructor(recording: Recording, { speed = 1, loop = false, paused = false }: ReplayOptions) {
    this.recording = recording;
    this.speed = speed;
    this.loop = loop;
    this.paused = paused;
    this.on = this.#events.on;
    this.#tracks = tracksById(recording);
  }

  get speed(): number {
    return this.#speed;
  }

  set speed(speed: number) {
    this.#speed = checkNumber('speed', speed, -MAX_SPEED, MAX_SPEED);
  }

  get ended(): boolean {
    return !this.loop && this.timeMs === (this.#speed < 0 ? 0 : this.recording.durationMs);
  }

  seek(timeMs: number): void {
    this.timeMs = this.#firedToMs = this.#clamp(checkNumber('timeMs', timeMs, -Infinity, Infinity));
    this.#wrapped = false;
    this.jumps++;
  }

  timeAt(nowMs: number): number {
    const elapsedMs = nowMs - (this.#clockMs ?? nowMs);
    const stepMs = Math.min(Math.max(elapsedMs, 0), MAX_STEP_MS);
    // A game may sample at a time slightly before its last update. The clock then stays put, or that stretch would be
    // played twice.
    if (elapsedMs >= 0 || elapsedMs < -MAX_STEP_MS) this.#clockMs = nowMs;
    const { durationMs } = this.recording;
    const timeMs = this.timeMs + (this.paused ? 0 : stepMs * this.#speed);
    if (this.loop && durationMs > 0 && timeMs !== this.#clamp(timeMs)) {
      this.timeMs = timeMs - Math.floor(timeMs / durationMs) * durationMs;
      this.#wrapped = true;
      this.jumps++;
    } else this.timeMs = this.#clamp(timeMs);
    return this.timeMs;
  }

  update(nowMs: number): void {
    checkFinite('nowMs', nowMs);
    if (this.#closed) return;
    const timeMs = this.timeAt(nowMs);
    const { durationMs } = this.recording;
    const forward = this.#speed > 0 && !this.paused;
    const atEnd = forward && timeMs === durationMs;
    const wrapped = this.#wrapped;
    const firedToMs = this.#firedToMs;
    // This is all settled before any listener runs, because a listener may seek.
    this.#wrapped = false;
    if (forward || wrapped || timeMs < firedToMs - 1) this.#firedToMs = atEnd ? durationMs + 1 : timeMs;
    const jumps = this.jumps;
    const played: Span[] = [];
    if (forward && wrapped) played.push([firedToMs, durationMs, true]);
    if (forward) played.push([wrapped ? 0 : firedToMs, timeMs, atEnd]);
    for (const [id, tracks] of this.#tracks) {
      const due = trackAt(tracks, timeMs, durationMs);
      for (const span of played) this.#fireEvents(tracks, due, span, jumps);
      if (this.#closed) return;
      this.#show(id, due, timeMs);
    }
  }

  publish(): never {
    throw new Error('a replay only plays: publish to the live room, and give the replay a pose sync of its own');
  }

  close(): void {
    this.#closed = true;
    for (const id of this.avatars.keys()) this.#show(id, undefined, this.timeMs);
  }

  onDamage(error: Error): void {
    this.#report('damaged', error);
  }

  /**
   * Fires one avatar's events in a span. A track that began and ended between two updates joins just to fire its own.
   */
  #fireEvents(tracks: readonly Track[], due: Track | undefined, [fromMs, toMs, isEnd]: Span, jumps: number): void {
    // A track that ends where this span starts fired its events in the span before, unless this span is the first.
    const coveredMs = fromMs === 0 && toMs > 0 ? -Infinity : fromMs;
    const first = lastAtOrBefore(tracks.length, (index) => tracks[index]!.startMs, coveredMs);
    for (let at = first; at < tracks.length && tracks[at]!.startMs <= toMs; at++) {
      const track = tracks[at]!;
      if (track !== due && track.endMs <= coveredMs) continue;
      for (const { name, data } of eventsBetween(track, fromMs, toMs, isEnd || track !== due)) {
        if (this.#closed || this.jumps !== jumps) return;
        this.#show(track.id, track, toMs);
        const avatar = this.avatars.get(track.id);
        if (avatar && this.jumps === jumps) this.#events.emit('event', avatar, name, data);
      }
    }
  }

  #show(id: string, due: Track | undefined, timeMs: number): void {
    const avatar = this.avatars.get(id);
    this.#heldBytes -= heldBytes(avatar?.track);
    const fits = (avatar || this.avatars.size < MAX_AVATARS) && this.#heldBytes + heldBytes(due) <= MAX_HELD_BYTES;
    const track = fits ? due : undefined;
    this.#heldBytes += heldBytes(track);
    if (avatar && track?.peer === avatar.peer) return this.#change(avatar, track, timeMs);
    if (avatar) {
      this.avatars.delete(id);
      this.#events.emit('leave', avatar);
    }
    if (track !== due) {
      const limit = `${MAX_AVATARS} avatars at once, with ${MAX_HELD_BYTES / 2 ** 20} MiB of poses`;
      this.#report('too-many-avatars', `a replay shows at most ${limit}`);
    }
    if (!track || this.#closed) return;
    const joined = new ReplayedAvatar(track, timeMs, this);
    this.avatars.set(id, joined);
    this.#events.emit('join', joined);
  }

  #change(avatar: ReplayedAvatar, track: Track, timeMs: number): void {
    const { meta, rig } = avatar;
    if (avatar.track !== track) avatar.track = track;
    avatar.meta = metaAt(track, timeMs);
    if (avatar.meta !== meta && JSON.stringify(avatar.meta) !== JSON.stringify(meta)) {
      this.#events.emit('change', avatar, 'meta');
    }
    if (avatar.rig !== rig) this.#events.emit('change', avatar, 'rig');
  }

  #report(code: string, cause: unknown): void {
    if (this.#reported.has(code)) return;
    this.#reported.add(code);
    this.#events.emit('error', codedError(code, explain(cause), cause));
  }

  #clamp(timeMs: number): number {
    return Math.min(Math.max(timeMs, 0), this.recording.durationMs);
  }
}
