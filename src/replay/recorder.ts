import { checkFunction } from '../base/index.js';
import { RecordingWriter } from '../recording/index.js';
import type { Room } from '../room/index.js';
import { type RecordingOptions, RoomTap } from './room-tap.js';

/** What `createRecorder` takes. */
export interface RecorderOptions extends RecordingOptions {
  /** Gets the file in order, one whole record at a time. Each chunk is yours to keep. */
  readonly write: (chunk: Uint8Array<ArrayBuffer>) => void;
}

/** A recording in progress. */
export interface Recorder {
  /** Bytes written so far. */
  readonly bytes: number;
  /** What ended the recording early, such as a `write` that threw. A room's first is also raised as its `error` event. */
  readonly error: Error | undefined;
  /** Stops listening, and marks the file as whole. Calling it again does nothing. */
  stop(): void;
}

/** Starts recording a room to a `.pose` file. What has been written is a readable file at every moment. */
export function createRecorder(room: Room, options: RecorderOptions): Recorder {
  const write = checkFunction('write', options?.write);
  let bytes = 0;
  let writer: RecordingWriter;
  const tap = new RoomTap(room, options, (start) => writer.addTrack(start));
  try {
    writer = new RecordingWriter((chunk) => {
      const { length } = chunk;
      write(chunk);
      bytes += length;
    });
  } catch (cause) {
    tap.close();
    throw cause;
  }
  return {
    get bytes() {
      return bytes;
    },
    get error() {
      return tap.error;
    },
    stop: () => tap.close(() => writer.end(tap.nowMs ?? 0)),
  };
}
