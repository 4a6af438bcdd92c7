import { checkFunction, Emitter } from '../base/index.js';
import type { LiveLink, LiveLinkEvents } from './live-link.js';
import { CLOSE } from './socket-protocol.js';

/** What a link needs of a WebSocket. A browser's fits, and so does one from the `ws` package, on either side. */
export interface WebSocketLike {
  /** The form in which binary messages arrive. The link sets it. */
  binaryType: string;
  /** 0 while it opens, 1 while it is open, 2 while it closes, and then 3. */
  readonly readyState: number;
  /** Bytes that it has taken and not yet sent. */
  readonly bufferedAmount: number;
  /** Sends one message. */
  send(data: string | Uint8Array<ArrayBuffer>): void;
  /** Closes the socket. */
  close(code?: number): void;
  /** Adds a listener for one of its events. */
  addEventListener(type: 'open' | 'message' | 'error' | 'close', listener: (event: object) => void): void;
}

/** A class such as `WebSocket`. */
export type WebSocketClass = new (url: string) => WebSocketLike;

interface SocketEvents extends LiveLinkEvents {
  text: [text: string];
}

const CONNECTING = 0;
const OPEN = 1;

/** Packets travel as binary messages. Text is left for signalling. */
export class WebSocketLink implements LiveLink {
  readonly [Symbol.toStringTag] = 'Link';
  readonly ordered = true;
  readonly #events = new Emitter<SocketEvents>();
  readonly on = this.#events.on;
  readonly #socket: WebSocketLike;
  readonly #waiting: (string | Uint8Array<ArrayBuffer>)[] = [];
  #waitingBytes = 0;
  #opened: boolean;
  #failure: string | undefined;

  constructor(socket: WebSocketLike) {
    checkFunction('socket.addEventListener', socket?.addEventListener);
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    this.#opened = socket.readyState !== CONNECTING;
    socket.addEventListener('open', () => {
      this.#opened = true;
      this.#sendWaiting();
    });
    socket.addEventListener('message', (event) => {
      const { data } = event as { data: string | ArrayBuffer };
      if (typeof data === 'string') this.#events.emit('text', data);
      else this.#events.emit('packet', new Uint8Array(data));
    });
    socket.addEventListener('error', (event) => this.#onError(event));
    socket.addEventListener('close', (event) => this.#end(event as CloseEvent));
    if (socket.readyState > OPEN) queueMicrotask(() => this.#end());
  }

  send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.#socket.readyState === OPEN) {
      this.#sendWaiting();
      this.#socket.send(data);
    } else if (this.#socket.readyState === CONNECTING) {
      this.#waiting.push(data);
      this.#waitingBytes += data.length;
    }
  }

  bufferedBytes(): number {
    return this.#waitingBytes + this.#socket.bufferedAmount;
  }

  close(): void {
    this.#events.clear();
    this.#socket.close(CLOSE.normal);
  }

  #sendWaiting(): void {
    if (this.#waiting.length === 0) return;
    this.#waitingBytes = 0;
    for (const data of this.#waiting.splice(0)) this.#socket.send(data);
  }

  /** A browser gives no cause. Node gives a message, or only a code if the host's name has several addresses. */
  #onError({ message, error }: { message?: string; error?: { code?: string } }): void {
    this.#failure = message || error?.code;
    // Node's own WebSocket sends no close event after failing to open.
    if (!this.#opened) this.#end();
  }

  #end({ code, reason }: Partial<CloseEvent> = {}): void {
    const what = !this.#opened ? 'could not open' : code === CLOSE.normal ? 'was closed' : 'failed';
    this.#events.emit('close', {
      reason: reason || `the socket ${what}${this.#failure ? `: ${this.#failure}` : ''}`,
      refused: code === CLOSE.refused || code === CLOSE.tooLarge,
    });
    this.#events.clear();
  }
}

/** A link over a WebSocket that is open or still opening. It sets `binaryType`, and ignores text messages. */
export function createWebSocketLink(socket: WebSocketLike): LiveLink {
  return new WebSocketLink(socket);
}

/** The platform's WebSocket. Node 20 has none, so it gets that of `ws`, loaded in a way that bundlers ignore. */
export function findWebSocket(): WebSocketClass {
  if (typeof WebSocket === 'function') return WebSocket;
  try {
    return globalThis.process.getBuiltinModule('module').createRequire(import.meta.url)('ws') as WebSocketClass;
  } catch (cause) {
    throw new TypeError('there is no WebSocket here: pass a class as the WebSocket option', { cause });
  }
}
