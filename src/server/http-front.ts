import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Server } from 'node:net';
import type { Duplex } from 'node:stream';
import { Server as TlsServer } from 'node:tls';
import { specificAddress } from './addresses.js';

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

/** The request's path below `base`: empty for `base` itself, and undefined outside it. */
export function routeOf(request: IncomingMessage, base = ''): string | undefined {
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

/** Whether an upgrade is to a WebSocket. Over plain HTTP, curl and Java offer one to HTTP/2 with ordinary requests. */
export function asksForWebSocket(request: IncomingMessage): boolean {
  return request.headers.upgrade?.toLowerCase() === 'websocket';
}

/**
 * Has `server` take a request as if it had offered no upgrade, as Node does only while nobody listens for upgrades.
 * Its parser has let go of the socket by now, so the request is put back for a new one, as the socket's last.
 */
export function ignoreUpgrade(server: Server, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const lines = [`${request.method} ${request.url} HTTP/${request.httpVersion}`, 'connection: close'];
  for (const [name, values = []] of Object.entries(request.headersDistinct)) {
    if (name !== 'upgrade' && name !== 'connection') lines.push(...values.map((value) => `${name}: ${value}`));
  }
  socket.unshift(Buffer.concat([Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1'), head]));
  server.emit(server instanceof TlsServer ? 'secureConnection' : 'connection', socket);
}
