import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer, type ServerOptions } from 'node:https';
import type { Socket } from 'node:net';
import type { SocketServices } from './client-socket.js';
import {
  asksForWebSocket,
  type HttpFront,
  type HttpHandlers,
  ignoreUpgrade,
  rejectSocket,
  routeOf,
} from './http-front.js';
import type { Place } from './options.js';

/** How a server of the relay's own listens. */
export interface Listening extends Place, Pick<SocketServices, 'log' | 'onRefusal'> {
  readonly tls: ServerOptions | undefined;
  /** How many connections may be open without being WebSockets, and how long each may take over a request. */
  readonly maxHalfOpen: number;
  readonly handshakeMs: number;
}

const MAX_HANDSHAKE_MS = 60_000;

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
    if (sockets.has(socket)) return;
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
    if (!asksForWebSocket(request)) return ignoreUpgrade(server, request, socket, head);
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
