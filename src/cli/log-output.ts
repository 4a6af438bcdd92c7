import { write } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { codedError } from '../base/index.js';
import { LOG_DROPPED } from '../server/index.js';

const MAX_WAITING_BYTES = 2 ** 20;
const RETRY_MS = 50;
const writeSome = /* @__PURE__ */ promisify(write);

/**
 * Writes lines to a file descriptor, off the main thread. `process.stdout` would stop the relay while a terminal or a
 * disk does not answer, and hold without limit what a pipe does not take.
 */
export class LogOutput {
  readonly #descriptor: number;
  #last: Promise<unknown> = Promise.resolve();
  #waitingBytes = 0;
  /** Whether a line was cut short, so that the next must start a new one. */
  #isTorn = false;

  constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  /** Rejects when the line is dropped. */
  async print(line: string): Promise<void> {
    const size = Buffer.byteLength(line);
    if (this.#waitingBytes + size > MAX_WAITING_BYTES) throw codedError(LOG_DROPPED, 'nothing is reading the log');
    this.#waitingBytes += size;
    const written = this.#last.then(() => this.#write(line)).finally(() => (this.#waitingBytes -= size));
    this.#last = written.catch(() => undefined);
    return written;
  }

  /** Waits for the lines in hand, for `timeoutMs` at most. */
  async drain(timeoutMs: number): Promise<void> {
    const done = new AbortController();
    await Promise.race([this.#last, sleep(timeoutMs, undefined, done)]);
    done.abort();
  }

  async #write(line: string): Promise<void> {
    for (let rest = Buffer.from(`${this.#isTorn ? '\n' : ''}${line}\n`); rest.length > 0;) {
      try {
        rest = rest.subarray((await writeSome(this.#descriptor, rest)).bytesWritten);
        this.#isTorn = rest.length > 0;
      } catch (cause) {
        if ((cause as NodeJS.ErrnoException).code !== 'EAGAIN') throw codedError(LOG_DROPPED, 'the log failed', cause);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }
}
