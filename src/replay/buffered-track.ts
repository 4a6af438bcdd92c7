import { createDecoder } from '../codec/index.js';
import {
  createTrackEncoder,
  type PacketEntry,
  type RecordedEvent,
  type RecordingWriter,
  type TrackStart,
} from '../recording/index.js';
import type { Json, Meta } from '../room/index.js';
import type { RecordingOptions, TrackSink } from './room-tap.js';

/** What the objects around a packet or an event take in memory, roughly. */
const ENTRY_BYTES = 256;

type Entry = PacketEntry & { readonly meta: Meta };

/** A keyframe, and all that came after it until the next. A run is dropped whole. */
interface Run {
  readonly entries: Entry[];
  readonly events: RecordedEvent[];
  bytes: number;
}

/** The recent part of one track, in memory. */
export class BufferedTrack implements TrackSink {
  leaveMs = Infinity;
  readonly #start: TrackStart;
  readonly #runs: Run[] = [];
  readonly #onGrow: () => void;
  #meta: Meta;

  constructor(start: TrackStart, onGrow: () => void) {
    this.#start = start;
    this.#meta = start.meta;
    this.#onGrow = onGrow;
  }

  get bytes(): number {
    return this.#runs.reduce((sum, run) => sum + run.bytes, this.#start.rig.rest.byteLength);
  }

  packet(entry: PacketEntry): void {
    if (entry.keyframe) this.#runs.push({ entries: [], events: [], bytes: 0 });
    const run = this.#runs.at(-1)!;
    run.entries.push({ ...entry, meta: this.#meta });
    run.bytes += entry.packet.length + ENTRY_BYTES;
    this.#onGrow();
  }

  meta(_timeMs: number, meta: Meta): void {
    this.#meta = meta;
  }

  event(timeMs: number, name: string, data: Json | undefined): void {
    const run = this.#runs.at(-1)!;
    const text = JSON.stringify(data);
    // A copy, because the game may go on to change what it emitted.
    run.events.push({ timeMs, name, data: text === undefined ? undefined : (JSON.parse(text) as Json) });
    run.bytes += (text?.length ?? 0) + ENTRY_BYTES;
    this.#onGrow();
  }

  leave(timeMs: number): void {
    this.leaveMs = timeMs;
  }

  /** Lets go of what no moment from `fromMs` on needs. */
  dropBefore(fromMs: number): void {
    while (this.#runs.length > 1 && this.#runs[1]!.entries[0]!.timeMs <= fromMs) this.#runs.shift();
    const [oldest] = this.#runs;
    while (oldest?.events[0] && oldest.events[0].timeMs < fromMs) {
      oldest.bytes -= (JSON.stringify(oldest.events.shift()!.data)?.length ?? 0) + ENTRY_BYTES;
    }
  }

  /** Writes the track from `fromMs` on. */
  writeTo(writer: RecordingWriter, fromMs: number, options: RecordingOptions): void {
    // A track whose first pose could not be coded has nothing to write.
    if (this.#runs.length === 0) return;
    const firstRun = Math.max(
      this.#runs.findLastIndex(({ entries }) => entries[0]!.timeMs <= fromMs),
      0,
    );
    const [head, ...rest] = this.#runs.slice(firstRun).map(({ entries }) => entries);
    const entries = [this.#startAt(head!, fromMs, options), ...rest].flat();
    let { meta } = entries[0]!;
    const track = writer.addTrack({ ...this.#start, meta, startMs: entries[0]!.timeMs });
    for (const entry of entries) {
      if (entry.meta !== meta) track.meta(entry.timeMs, (meta = entry.meta));
      track.packet(entry);
    }
    for (const { timeMs, name, data } of this.#runs.flatMap(({ events }) => events)) {
      if (timeMs >= fromMs) track.event(timeMs, name, data);
    }
    if (this.leaveMs < Infinity) track.leave(this.leaveMs);
  }

  /** A run cut to start at `fromMs`. What is left has lost its keyframe, so it is encoded again. */
  #startAt(run: Entry[], fromMs: number, options: RecordingOptions): Entry[] {
    const first = run.findLastIndex(({ timeMs }) => timeMs <= fromMs);
    if (first < 0) return run;
    const { rig } = this.#start;
    const decoder = createDecoder(rig);
    const encode = createTrackEncoder(rig, options);
    const pose = rig.rest.slice();
    return run.flatMap((entry, index) => {
      decoder.decode(entry.packet, pose);
      return index < first ? [] : [{ ...entry, ...encode(pose), timeMs: Math.max(entry.timeMs, fromMs) }];
    });
  }
}
