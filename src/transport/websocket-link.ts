import { checkFunction, Emitter } from '../base/index.js';
import type { LinkEnd, LiveLink, LiveLinkEvents } from './live-link.js';
import { CLOSE } from './socket-protocol.js';

/** What a link needs of a WebSocket. A browser's fits, and so does one from the `ws` package, on either side. */
export interface WebSocketLike {
  binaryType: string;
  readonly readyState: number;
  readonly bufferedAmount: number;
  send(data: string | Uint8Array<ArrayBuffer>): void;
  close(code?: number): void;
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
  readonly ordered = true;
  readonly #events = new Emitter<SocketEvents>();
  readonly on = this.#events.on;
  readonly #socket: WebSocketLike;
  readonly #waiting: (string | Uint8Array<ArrayBuffer>)[] = [];
  #waitingBytes = 0;
  #failure: string | undefined;

  constructor(socket: WebSocketLike) {
    checkFunction('socket.addEventListener', socket?.addEventListener);
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.addEventListener('open', () => this.#sendWaiting());
    socket.addEventListener('message', (event) => {
      const { data } = event as { data: string | ArrayBuffer };
      if (typeof data === 'string') this.#events.emit('text', data);
      else this.#events.emit('packet', new Uint8Array(data));
    });
    // Browsers never say why. Node does, and takes an error with no listener for a crash.
    socket.addEventListener('error', (event) => (this.#failure = (event as { message?: string }).message));
    socket.addEventListener('close', (event) => this.#end(event as CloseEvent));
    if (socket.readyState > OPEN) queueMicrotask(() => this.#end({ code: 0, reason: '' }));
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

  #end({ code, reason }: { code: number; reason: string }): void {
    const end: LinkEnd = {
      reason: reason || this.#failure || (code === CLOSE.normal ? 'the socket was closed' : 'the socket failed'),
      refused: code === CLOSE.refused || code === CLOSE.tooLarge,
    };
    this.#events.emit('close', end);
    this.#events.clear();
  }
}

/** A link over a WebSocket that is open or still opening. It sets `binaryType`, and ignores text messages. */
export function createWebSocketLink(socket: WebSocketLike): LiveLink {
  return new WebSocketLink(socket);
}

/** The platform's WebSocket. Node 20 has none, and gets that of `ws`, by a way that bundlers do not follow. */
export function findWebSocket(): WebSocketClass {
  if (typeof WebSocket === 'function') return WebSocket;
  try {
    return globalThis.process.getBuiltinModule('module').createRequire(import.meta.url)('ws') as WebSocketClass;
  } catch (cause) {
    throw new TypeError('there is no WebSocket here: pass a class as the WebSocket option', { cause });
  }
}
