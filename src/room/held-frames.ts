import { isKeyframe } from '../codec/index.js';
import type { Frame } from './avatar-messages.js';
import { ROOM_LIMITS } from './limits.js';

/** A frame with a packet of its own, its moment, and when it arrived. */
interface HeldFrame {
  readonly frame: Frame;
  readonly timeMs: number;
  readonly arrivedMs: number;
}

/** An avatar's frames that came before what they need: its rig, its description or an earlier frame. */
export class HeldFrames {
  #held: HeldFrame[] = [];
  #bytes = 0;

  get length(): number {
    return this.#held.length;
  }

  /** Keeps a copy. Returns false if the others had to go to make room for it. */
  add(frame: Frame, timeMs: number, arrivedMs: number): boolean {
    const { heldFrames, heldBytes } = ROOM_LIMITS;
    const fits = this.#held.length < heldFrames && this.#bytes + frame.packet.length <= heldBytes;
    if (!fits || isKeyframe(frame.packet)) this.takeAll();
    this.#held.push({ frame: { ...frame, packet: new Uint8Array(frame.packet) }, timeMs, arrivedMs });
    this.#bytes += frame.packet.length;
    return fits;
  }

  /** Empties it, and gives the frames oldest first. */
  takeAll(): HeldFrame[] {
    const held = this.#held;
    this.#held = [];
    this.#bytes = 0;
    return held.sort((a, b) => a.timeMs - b.timeMs);
  }
}
