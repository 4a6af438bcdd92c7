import { isKeyframe } from '../../codec/index.js';
import { ROOM_LIMITS } from '../limits.js';
import type { PoseMessage } from '../messages.js';

/** A message with a packet of its own, its moment, and when it arrived. */
interface HeldPose {
  readonly message: PoseMessage;
  readonly timeMs: number;
  readonly arrivedMs: number;
}

/** An avatar's poses that came before what they need: its rig, its description or an earlier pose. */
export class HeldPoses {
  #held: HeldPose[] = [];
  #bytes = 0;

  get length(): number {
    return this.#held.length;
  }

  /** Keeps `message`, which must have a packet of its own. False if the others had to go to make room for it. */
  add(message: PoseMessage, timeMs: number, arrivedMs: number): boolean {
    const { heldPoses, heldBytes } = ROOM_LIMITS;
    const fits = this.#held.length < heldPoses && this.#bytes + message.packet.length <= heldBytes;
    if (!fits || isKeyframe(message.packet)) this.takeAll();
    this.#held.push({ message, timeMs, arrivedMs });
    this.#bytes += message.packet.length;
    return fits;
  }

  /** Empties it, and gives the poses oldest first. */
  takeAll(): HeldPose[] {
    const held = this.#held;
    this.#held = [];
    this.#bytes = 0;
    return held.sort((a, b) => a.timeMs - b.timeMs);
  }
}
