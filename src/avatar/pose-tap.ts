import type { Pose, Rig } from '../pose/index.js';
import type { RoomCore } from './room-core.js';
import type { PoseRecord } from './room.js';

/** Gives one avatar's poses to the room's `pose` listeners. A record may have to wait, so it has a pose of its own. */
export class PoseTap {
  readonly #core: RoomCore;
  #spare: Pose | undefined;

  constructor(core: RoomCore) {
    this.#core = core;
  }

  /** Whether anyone listens. */
  get isOpen(): boolean {
    return this.#core.isRecorded;
  }

  /** A pose to fill for the next record. */
  borrow({ poseLength }: Rig): Pose {
    const spare = this.#spare;
    this.#spare = undefined;
    return spare?.length === poseLength ? spare : new Float32Array(poseLength);
  }

  emit(record: PoseRecord): void {
    this.#core.guard.run(() => {
      this.#core.events.emit('pose', record);
      this.#spare = record.pose;
    });
  }
}
