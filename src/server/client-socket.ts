import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { TokenBucket } from '../base/index.js';
import type { CopyingLink } from '../net/index.js';
import type { Host, HostPeer } from '../relay/index.js';
import { CLOSE, readSignal, type Signal, writeSignal } from '../transport/index.js';
import type { AnswerOffer } from './data-channels.js';
import type { Log } from './log.js';
import type { ClientInfo } from './options.js';
import type { WriteBatch } from './write-batch.js';

/** Why the relay closed a socket that the host had not. These are the labels of a metric. */
export type SocketRefusal =
  | 'closing'
  | 'origin'
  | 'banned'
  | 'full'
  | 'address-full'
  | 'half-open'
  | 'too-large'
  | 'rate-limited'
  | 'malformed';

/** What all sockets share. */
export interface SocketServices {
  readonly host: Host<ClientInfo>;
  readonly log: Log;
  readonly writes: WriteBatch;
  readonly answerOffer: AnswerOffer | undefined;
  onRefusal(code: SocketRefusal, reason: string, address: string | undefined): void;
}

/** The host limits packets. These limit what it never sees: text, pings and pongs, and offers, which cost a handshake. */
const CONTROL = { perSecond: 10, burstSeconds: 5 };
const OFFERS = { perSecond: 0.5, burstSeconds: 8 };

/** One client's WebSocket, and the data channel that it may signal, as a link to the host. */
export class ClientSocket {
  readonly info: ClientInfo;
  readonly peer: HostPeer<ClientInfo>;
  readonly #socket: WebSocket;
  readonly #services: SocketServices;
  readonly #control = new TokenBucket(CONTROL.perSecond, CONTROL.burstSeconds);
  readonly #offers = new TokenBucket(OFFERS.perSecond, OFFERS.burstSeconds);
  #closeChannel: (() => void) | undefined;
  #ended = false;

  constructor(socket: WebSocket, stream: Duplex, info: ClientInfo, services: SocketServices) {
    this.info = info;
    this.#socket = socket;
    this.#services = services;
    const link: CopyingLink = {
      ordered: true,
      copies: true,
      send(packet) {
        socket.send(services.writes.add(stream, packet));
      },
      bufferedBytes: () => socket.bufferedAmount,
    };
    const peer = (this.peer = services.host.accept(link, performance.now(), info));
    peer.on('close', ({ code, reason }) => {
      if (!peer.player && !this.#ended) services.log('warn', 'refused', { code, reason, address: info.address });
      this.#end(code === 'shutdown' ? CLOSE.goingAway : CLOSE.normal, code);
    });
    socket.on('message', (data: Buffer, isBinary) => {
      if (this.#ended) return;
      if (isBinary) peer.receive(data, performance.now());
      else if (this.#allowsControl()) this.#onText(data.toString());
    });
    socket.on('ping', () => this.#allowsControl());
    socket.on('pong', () => this.#allowsControl());
    // ws reports only frames that it cannot take, and has begun to close by now.
    socket.on('error', ({ code, message }: NodeJS.ErrnoException) => {
      this.refuse(code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH' ? 'too-large' : 'malformed', message);
    });
    socket.on('close', () => peer.abort('the socket was closed'));
  }

  /** Sends the client away for good. */
  refuse(code: SocketRefusal, reason: string): void {
    if (this.#ended) return;
    this.#services.onRefusal(code, reason, this.info.address);
    this.#end(CLOSE.refused, reason);
    this.peer.abort(reason, 'refused');
  }

  #end(closeCode: number, reason: string): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#closeChannel?.();
    this.#socket.close(closeCode, reason);
  }

  #allowsControl(): boolean {
    if (this.#control.take(performance.now())) return true;
    this.refuse('rate-limited', `more than ${CONTROL.perSecond} texts, pings and pongs a second`);
    return false;
  }

  #onText(text: string): void {
    const signal = readSignal(text);
    if (signal?.type !== 'offer') return this.refuse('malformed', 'this is a posewire relay: join it with connectRoom');
    const { answerOffer, log } = this.#services;
    const { peer } = this;
    if (!answerOffer) return this.#signal('decline', 'this relay does not offer WebRTC');
    if (!peer.player) return this.#signal('decline', 'join before you offer a data channel');
    if (!this.#offers.take(performance.now())) return this.#signal('decline', 'too many offers');
    this.#dropChannel();
    try {
      this.#closeChannel = answerOffer(signal.body, {
        onAnswer: (sdp) => this.#signal('answer', sdp),
        onOpen: (link) => peer.setSideLink(link),
        onPacket: (packet) => peer.receive(packet, performance.now()),
        onEnd: () => this.#dropChannel(),
      });
    } catch (error) {
      log('warn', 'webrtc-failed', { player: peer.player.id, reason: (error as Error).message });
      this.#signal('decline', 'the relay could not answer the offer');
    }
  }

  #dropChannel(): void {
    if (!this.#closeChannel) return;
    this.#closeChannel();
    this.#closeChannel = undefined;
    this.peer.setSideLink(undefined);
  }

  #signal(type: Signal['type'], body: string): void {
    this.#socket.send(writeSignal({ type, body }));
  }
}
