import { Socket } from 'node:net';
import type { Duplex } from 'node:stream';

const SLAB_BYTES = 2 ** 15;

/**
 * Makes one system call of the writes that go to a socket in a row, as a tick's packets for one player do. The system
 * nearly always takes them at once, and the next socket's packets then go through the same memory.
 */
export class WriteBatch {
  #corked: Duplex | undefined;
  #slab = Buffer.alloc(0);
  /** The bytes of the slab that sockets may still be reading, and the end of the batch in hand, which lies after them. */
  #heldBytes = 0;
  #usedBytes = 0;

  /**
   * Call it before each write, and write the copy of `packet` that it returns. The batch leaves when another socket is
   * written to, or the work in hand ends.
   */
  add(socket: Duplex, packet: Uint8Array): Buffer {
    if (socket !== this.#corked) {
      if (this.#corked) this.flush();
      else process.nextTick(this.flush);
      this.#corked = socket;
      socket.cork();
    }
    if (this.#usedBytes + packet.length > this.#slab.length) {
      this.#slab = Buffer.allocUnsafeSlow(Math.max(SLAB_BYTES, packet.length));
      this.#heldBytes = this.#usedBytes = 0;
    }
    this.#slab.set(packet, this.#usedBytes);
    return this.#slab.subarray(this.#usedBytes, (this.#usedBytes += packet.length));
  }

  readonly flush = (): void => {
    const socket = this.#corked;
    this.#corked = undefined;
    socket?.uncork();
    // Any other kind of stream may keep what it was given, though it says that it is done.
    if (socket instanceof Socket && socket.writableLength === 0) this.#usedBytes = this.#heldBytes;
    else this.#heldBytes = this.#usedBytes;
  };
}
