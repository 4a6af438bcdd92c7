import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocket, WebSocketServer } from 'ws';
import { checkInteger } from '../base/index.js';
import { truncateText } from '../bits/index.js';
import { CLOSE } from '../transport/index.js';
import { clientAddress, isRemote } from './addresses.js';
import { ClientSocket, type SocketRefusal, type SocketServices } from './client-socket.js';
import { rejectSocket } from './http-front.js';
import type { Moderation } from './moderation.js';
import type { RelayServerOptions } from './options.js';
import { createOriginCheck } from './origins.js';

/** A hello or an offer can be larger than a small packet limit. */
const MIN_MESSAGE_BYTES = 8192;
/** How long a client has to answer a close frame. ws would wait 30 s. */
const CLOSE_TIMEOUT_MS = 1000;
/** Refusals that wait for that answer. Past this many, a refusal is plain HTTP, which holds nothing. */
const MAX_REFUSING = 256;
/** ws throws on a longer reason. */
const MAX_REASON_BYTES = 123;

/** The largest message that a relay with this packet limit takes. */
export function maxMessageBytes(packetBytes: number): number {
  return Math.max(packetBytes, MIN_MESSAGE_BYTES);
}

/** A WebSocket whose close frames always give a reason, and one that fits. */
function explainingSocket(maxPayload: number): typeof WebSocket {
  return class extends WebSocket {
    override close(code?: number, given?: string | Buffer): void {
      const reason = code === CLOSE.tooLarge ? `a message may be at most ${maxPayload} bytes` : String(given ?? '');
      super.close(code, truncateText(reason, MAX_REASON_BYTES));
    }
  } as typeof WebSocket;
}

/** Decides which upgrades become clients, and keeps the sockets that did. */
export class SocketGate {
  readonly clients = new Set<ClientSocket>();
  readonly #services: SocketServices;
  readonly #moderation: Moderation;
  readonly #allowsOrigin: (origin: string | undefined) => boolean;
  readonly #proxies: number;
  readonly #maxConnections: number;
  readonly #maxPerAddress: number;
  readonly #server: WebSocketServer;
  readonly #byAddress = new Map<string, number>();

  constructor(options: RelayServerOptions, services: SocketServices, moderation: Moderation) {
    const { proxies = 0, maxConnections = 4096, maxConnectionsPerAddress = 256 } = options;
    this.#services = services;
    this.#moderation = moderation;
    this.#allowsOrigin = createOriginCheck(options.origins);
    this.#proxies = checkInteger('proxies', proxies, 0, 16);
    this.#maxConnections = checkInteger('maxConnections', maxConnections, 1, Infinity);
    this.#maxPerAddress = checkInteger('maxConnectionsPerAddress', maxConnectionsPerAddress, 1, Infinity);
    const maxPayload = maxMessageBytes(services.host.limits.packetBytes);
    const settings = {
      noServer: true,
      maxPayload,
      closeTimeout: CLOSE_TIMEOUT_MS,
      WebSocket: explainingSocket(maxPayload),
    };
    this.#server = new WebSocketServer(settings);
  }

  /** Whether the host has closed, which the game may have done by itself. Only then has it no more work. */
  get closing(): boolean {
    return this.#services.host.deadlineMs === Infinity;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const address = clientAddress(request, this.#proxies);
    const refusal = this.#refusalFor(request, address);
    if (!refusal) {
      return this.#server.handleUpgrade(request, stream, head, (socket) => {
        const client = new ClientSocket(socket, stream, { address, headers: request.headers }, this.#services);
        this.#count(client, 1);
        socket.once('close', () => this.#count(client, -1));
      });
    }
    const [code, reason] = refusal;
    const final = code === 'origin' || code === 'banned';
    this.#services.onRefusal(code, reason, address);
    if (this.#server.clients.size - this.clients.size >= MAX_REFUSING)
      return rejectSocket(stream, final ? 403 : 503, reason);
    // A browser hides the HTTP status of a failed upgrade from the page, but not the reason in a close frame.
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => undefined);
      socket.close(final ? CLOSE.refused : CLOSE.tryLater, reason);
    });
  }

  /** Takes no more upgrades, and resolves once every socket has closed. */
  async close(): Promise<void> {
    const closed = once(this.#server, 'close');
    this.#server.close();
    for (const socket of this.#server.clients) socket.close(CLOSE.goingAway, 'shutdown');
    await closed;
  }

  #refusalFor({ headers }: IncomingMessage, address: string): [SocketRefusal, string] | undefined {
    if (this.closing) return ['closing', 'this relay is closing'];
    if (!this.#allowsOrigin(headers.origin))
      return ['origin', `this relay does not allow the origin ${headers.origin}`];
    const ban = this.#moderation.banOn({ address });
    if (ban !== undefined) return ['banned', ban];
    if (this.clients.size >= this.#maxConnections)
      return ['full', `this relay is full, at ${this.#maxConnections} connections`];
    if (!isRemote(address) || (this.#byAddress.get(address) ?? 0) < this.#maxPerAddress) return undefined;
    return ['address-full', `one address may have at most ${this.#maxPerAddress} connections`];
  }

  #count(client: ClientSocket, change: 1 | -1): void {
    const { address } = client.info;
    const count = (this.#byAddress.get(address) ?? 0) + change;
    if (count > 0) this.#byAddress.set(address, count);
    else this.#byAddress.delete(address);
    if (change > 0) this.clients.add(client);
    else this.clients.delete(client);
  }
}
