import { type EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { createServer as createSecureServer, type ServerOptions } from 'node:https';
import type { Server, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { Server as TlsServer } from 'node:tls';
import { specificAddress } from './addresses.js';
import type { SocketServices } from './client-socket.js';

/** What the relay does with HTTP. */
export interface HttpHandlers {
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** `route` is the path below the relay's own. Returns false when the request is not for the relay. */
  request(route: string, request: IncomingMessage, response: ServerResponse): boolean;
}

/** An HTTP server that the relay answers on. */
export interface HttpFront {
  readonly server: Server;
  /** Closes a server of the relay's own, and leaves an embedder's as it was found. */
  close(): Promise<void>;
}

/** How a server of the relay's own listens. */
export interface Listening extends Pick<SocketServices, 'log' | 'onRefusal'> {
  readonly port: number;
  readonly address: string;
  readonly tls: ServerOptions | undefined;
  /** Without one, a WebSocket may ask for any path, so that a proxy need not rewrite it. */
  readonly path: string | undefined;
  /** How many connections may be open without being WebSockets, and how long each may take over a request. */
  readonly maxHalfOpen: number;
  readonly handshakeMs: number;
}

const MAX_HANDSHAKE_MS = 60_000;

/** The request's path below `base`: empty for `base` itself, and undefined outside it. */
function routeOf(request: IncomingMessage, base = ''): string | undefined {
  const path = `${(request.url ?? '').split('?', 1)[0]!.replace(/\/$/, '')}/`;
  return path.startsWith(`${base}/`) ? path.slice(base.length, -1) : undefined;
}

/** Answers on a bare socket, and closes it. */
export function rejectSocket(socket: Duplex, status: number, reason: string): void {
  const headers = `Connection: close\r\nContent-Type: text/plain\r\nContent-Length: ${Buffer.byteLength(reason)}`;
  socket.on('error', () => undefined);
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${reason}`, () => socket.destroy());
}

/** The server's address as a WebSocket URL. */
export function urlOf(server: Server, path = ''): string {
  const address = server.address();
  if (address === null || typeof address === 'string')
    throw new Error('url needs a server that is listening on a port');
  const host = specificAddress(address.address) ?? '127.0.0.1';
  return `${server instanceof TlsServer ? 'wss' : 'ws'}://${host.includes(':') ? `[${host}]` : host}:${address.port}${path}`;
}

/**
 * Takes the requests under `path` from somebody else's server. A listener would not do: every listener hears every
 * request, and a game's own `WebSocketServer` rejects, or takes, those that are not for it. So ours are taken out
 * before the event is emitted, and all others pass untouched.
 */
export function embed(server: Server, path: string, handlers: HttpHandlers): HttpFront {
  const emitter: EventEmitter = server;
  const emit = emitter.emit;
  let attached = true;
  const take = (name: unknown, [request, second, head]: unknown[]): boolean => {
    if (name !== 'upgrade' && name !== 'request') return false;
    const route = routeOf(request as IncomingMessage, path);
    if (route === undefined) return false;
    if (name === 'request') return handlers.request(route, request as IncomingMessage, second as ServerResponse);
    if (route === '') handlers.upgrade(request as IncomingMessage, second as Duplex, head as Buffer);
    return route === '';
  };
  const intercept: typeof emit = (name, ...args) => (attached && take(name, args)) || emit.call(server, name, ...args);
  // Node emits upgrades only while there is a listener, and then leaves open those that nobody answers.
  const rejectUnheard = (_: IncomingMessage, socket: Duplex): void => {
    if (server.listenerCount('upgrade') === 1) rejectSocket(socket, 404, 'there is no WebSocket at this path');
  };
  emitter.emit = intercept;
  server.on('upgrade', rejectUnheard);
  return {
    server,
    async close() {
      attached = false;
      server.off('upgrade', rejectUnheard);
      if (emitter.emit === intercept) emitter.emit = emit;
    },
  };
}

/** Starts a server of the relay's own. */
export async function listen(listening: Listening, handlers: HttpHandlers): Promise<HttpFront> {
  const { port, address, tls, path, maxHalfOpen } = listening;
  const handshakeMs = Math.min(listening.handshakeMs, MAX_HANDSHAKE_MS);
  const timeouts = { headersTimeout: handshakeMs, requestTimeout: handshakeMs, connectionsCheckingInterval: 500 };
  const server = tls
    ? createSecureServer({ handshakeTimeout: handshakeMs, ...timeouts, ...tls })
    : createServer(timeouts);
  const sockets = new Set<Socket>();
  let upgraded = 0;

  server.on('connection', (socket: Socket) => {
    if (sockets.size - upgraded < maxHalfOpen) {
      sockets.add(socket.once('close', () => sockets.delete(socket)));
      return;
    }
    const reason = `at most ${maxHalfOpen} connections may be half open`;
    listening.onRefusal('half-open', reason, socket.remoteAddress);
    if (tls) socket.destroy();
    else rejectSocket(socket, 503, reason);
  });
  server.on('upgrade', (request, socket, head) => {
    if (path !== undefined && routeOf(request, path) !== '')
      return rejectSocket(socket, 404, `the relay is at ${path}`);
    upgraded++;
    socket.once('close', () => upgraded--);
    handlers.upgrade(request, socket, head);
  });
  server.on('request', (request, response) => {
    if (handlers.request(routeOf(request, path) ?? routeOf(request) ?? '', request, response)) return;
    response.writeHead(404, { 'content-type': 'text/plain' });
    response.end('This is a posewire relay. Connect to it with connectRoom from posewire/transport.\n');
  });
  await once(server.listen(port, address), 'listening');
  // Such as running out of file descriptors, which must not end the players who are in.
  server.on('error', (error) => listening.log('error', 'error', { error: error.message }));
  return {
    server,
    async close() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
