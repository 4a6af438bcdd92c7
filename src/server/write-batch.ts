import type { Duplex } from 'node:stream';

/** Makes one system call of the writes that go to a socket in a row, as a tick's packets for one player do. */
export class WriteBatch {
  #corked: Duplex | undefined;

  /** Call it before each write. The batch leaves when another socket is written to, or the work in hand ends. */
  add(socket: Duplex): void {
    if (socket === this.#corked) return;
    if (this.#corked) this.#corked.uncork();
    else process.nextTick(this.flush);
    this.#corked = socket;
    socket.cork();
  }

  readonly flush = (): void => {
    this.#corked?.uncork();
    this.#corked = undefined;
  };
}
