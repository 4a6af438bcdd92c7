import { checkInteger, checkNumber } from '../base/index.js';
import { writeRecording } from '../recording/index.js';
import type { Room } from '../room/index.js';
import { BufferedTrack } from './buffered-track.js';
import { type RecordingOptions, RoomTap } from './room-tap.js';

/**
 * Old data is dropped after this many additions, or after as many as there are tracks if that is more. A pass visits
 * every track, so this keeps the cost of an addition constant.
 */
const PRUNE_EVERY = 64;

/** What `createReplayBuffer` takes. */
export interface ReplayBufferOptions extends RecordingOptions {
  /** How much of the past to keep. */
  readonly seconds: number;
  /** The memory that it may take, 64 MiB by default. Past that, it keeps less than `seconds`. */
  readonly maxBytes?: number;
}

/** The last few seconds of a room. */
export interface ReplayBuffer {
  /** Roughly the memory that it takes. */
  readonly bytes: number;
  /** The last `seconds`, or all that is kept, as a `.pose` file. Buffering goes on. */
  save(seconds?: number): Uint8Array<ArrayBuffer>;
  /** Stops listening. What was kept can still be saved. */
  stop(): void;
}

/** Keeps the last `seconds` of a room in memory, for an instant replay. */
export function createReplayBuffer(room: Room, options: ReplayBufferOptions): ReplayBuffer {
  const keptSeconds = checkNumber('seconds', options?.seconds, 0.001, 86_400);
  const maxBytes = checkInteger('maxBytes', options.maxBytes ?? 2 ** 26, 2 ** 16, 2 ** 32);
  let tracks: BufferedTrack[] = [];
  let oldestMs = -Infinity;
  let additions = 0;
  const countBytes = (): number => tracks.reduce((sum, track) => sum + track.bytes, 0);
  const dropBefore = (fromMs: number): void => {
    oldestMs = Math.max(oldestMs, fromMs);
    tracks = tracks.filter(({ leaveMs }) => leaveMs > oldestMs);
    for (const track of tracks) track.dropBefore(oldestMs);
  };
  const prune = (): void => {
    if (++additions < Math.max(PRUNE_EVERY, tracks.length)) return;
    additions = 0;
    const nowMs = tap.nowMs!;
    dropBefore(nowMs - 1000 * keptSeconds);
    while (countBytes() > maxBytes && nowMs - oldestMs > 1) dropBefore(oldestMs + (nowMs - oldestMs) / 16);
  };
  const tap: RoomTap = new RoomTap(room, options, (start) => tracks[tracks.push(new BufferedTrack(start, prune)) - 1]!);
  return {
    get bytes() {
      return countBytes();
    },
    save(seconds = keptSeconds) {
      const nowMs = tap.nowMs ?? 0;
      const spanMs = 1000 * Math.min(checkNumber('seconds', seconds, 0, Infinity), keptSeconds);
      const fromMs = Math.max(oldestMs, nowMs - spanMs);
      return writeRecording((writer) => {
        for (const track of tracks) if (track.leaveMs > fromMs) track.writeTo(writer, fromMs, options);
        writer.end(nowMs);
      });
    },
    stop: () => tap.close(),
  };
}
