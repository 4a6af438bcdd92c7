import { Emitter, explain } from '../base/index.js';
import { Alarm, realClock } from './alarm.js';
import type { LiveLink, LiveLinkEvents } from './live-link.js';
import { DATA_CHANNEL, readSignal, writeSignal } from './socket-protocol.js';
import type { WebSocketLink } from './websocket-link.js';

/** A STUN or TURN server, as `RTCPeerConnection` takes it. */
export interface IceServer {
  /** The server's `stun:` or `turn:` addresses. */
  readonly urls: string | string[];
  /** The user name for a TURN server. */
  readonly username?: string;
  /** The password for a TURN server. */
  readonly credential?: string;
}

/** A class such as `RTCPeerConnection`. It is loosely typed, so that a Node program needs no DOM types. */
export type PeerConnectionClass = new (configuration: { iceServers: IceServer[] }) => object;

/** How a client opens its data channel. */
export interface DataChannelOptions {
  /**
   * STUN and TURN servers. By default there are none, and none is contacted. A relay with a public address needs none.
   */
  readonly iceServers?: readonly IceServer[];
  /** The class to connect with. The platform's by default. In Node, pass the one from `node-datachannel/polyfill`. */
  readonly RTCPeerConnection?: PeerConnectionClass;
}

/**
 * An unordered data channel to the relay, without retransmits, signalled over the WebSocket. One offer and one answer
 * do it: the relay learns this end's address from the ICE checks themselves, so no candidates follow. Packets sent
 * before it opens are lost. Whatever goes wrong shows as `close`, which is `refused` when it never can open.
 */
export class DataChannelLink implements LiveLink {
  readonly [Symbol.toStringTag] = 'Link';
  readonly ordered = false;
  readonly #events = new Emitter<LiveLinkEvents>();
  readonly on = this.#events.on;
  readonly #timeout = new Alarm(realClock, () => this.#fail(`it did not open within ${DATA_CHANNEL.openTimeoutMs} ms`));
  readonly #stopSignals: () => void;
  #peer: RTCPeerConnection | undefined;
  #channel: RTCDataChannel | undefined;
  #closed = false;

  constructor(socket: WebSocketLink, options: DataChannelOptions) {
    this.#stopSignals = socket.on('text', (text) => this.#onSignal(text));
    this.#timeout.ringBy(realClock() + DATA_CHANNEL.openTimeoutMs);
    this.#offer(socket, options).catch((error: unknown) => this.#fail(explain(error), true));
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    if (this.#channel?.readyState === 'open') this.#channel.send(packet);
  }

  bufferedBytes(): number {
    return this.#channel?.bufferedAmount ?? 0;
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#events.clear();
    this.#timeout.stop();
    this.#stopSignals();
    this.#channel?.close();
    this.#peer?.close();
    this.#channel = undefined;
  }

  async #offer(socket: WebSocketLink, options: DataChannelOptions): Promise<void> {
    const PeerConnection = options.RTCPeerConnection ?? (globalThis.RTCPeerConnection as PeerConnectionClass);
    if (!PeerConnection) throw new Error('there is no RTCPeerConnection here');
    const iceServers = (options.iceServers ?? []).map((server) => ({ ...server }));
    const peer = (this.#peer = new PeerConnection({ iceServers }) as RTCPeerConnection);
    const settings = { negotiated: true, id: DATA_CHANNEL.id, ordered: false, maxRetransmits: 0 };
    const channel = (this.#channel = peer.createDataChannel(DATA_CHANNEL.label, settings));
    channel.binaryType = 'arraybuffer';
    channel.onopen = () => this.#timeout.stop();
    channel.onclose = () => this.#fail('it was closed');
    channel.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data !== 'string') this.#events.emit('packet', new Uint8Array(data));
    };
    peer.onconnectionstatechange = () => {
      if (peer.connectionState === 'failed') this.#fail('ICE found no working path');
    };
    const offer = await peer.createOffer();
    await peer.setLocalDescription(offer);
    if (!this.#closed) socket.send(writeSignal({ type: 'offer', body: offer.sdp ?? '' }));
  }

  #onSignal(text: string): void {
    const signal = readSignal(text);
    if (signal?.type === 'decline') this.#fail(signal.body, true);
    if (signal?.type !== 'answer') return;
    const answer = { type: 'answer', sdp: signal.body } as const;
    this.#peer?.setRemoteDescription(answer).catch((error: unknown) => this.#fail(explain(error)));
  }

  #fail(reason: string, refused = false): void {
    try {
      this.#events.emit('close', { reason, refused });
    } finally {
      this.close();
    }
  }
}
