import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRelayServer, type RelayServerOptions } from 'posewire/server';
import { WebSocket } from 'ws';
import { type Attempt, KIB, type Limit } from '../limit.js';

const SECRET = 's'.repeat(32);

/** Resolves once the relay has dealt with all that was sent, and rejects if it closes the socket instead. */
function confirm(socket: WebSocket): Promise<unknown> {
  return new Promise((resolve, reject) => {
    socket.once('pong', resolve);
    socket.once('close', (code, reason) => reject(new Error(`${code} ${String(reason)}`)));
    socket.ping();
  });
}

/** Gives each attempt a relay on loopback, and a way to open sockets to it. */
function withRelay(
  options: RelayServerOptions,
  create: (dial: () => Promise<WebSocket>, url: string) => Attempt,
): Limit['open'] {
  return async () => {
    const { url } = await createRelayServer({ ...options, port: 0 });
    return create(async () => {
      const socket = new WebSocket(url, { headers: { 'x-forwarded-for': '192.0.2.1' } });
      await once(socket, 'open');
      return socket;
    }, url);
  };
}

/** The sockets never join, so the limits on joining are lifted. */
const crowd = (options: RelayServerOptions): Limit['open'] =>
  withRelay({ ...options, limits: { halfOpen: Infinity, timeoutMs: 600_000 } }, (dial) => {
    const sockets: WebSocket[] = [];
    return async (count) => {
      while (sockets.length < count) {
        const socket = await dial();
        await confirm(socket);
        sockets.push(socket);
      }
      await confirm(sockets[0]!);
    };
  });

export const limits: Limit[] = [
  {
    what: 'bytes of a message',
    most: 16 * KIB,
    refusal: /1009 .* 16384/,
    open: withRelay({}, (dial) => async (size) => {
      const socket = await dial();
      socket.send(new Uint8Array(size));
      await confirm(socket);
    }),
  },
  {
    what: 'pings at once',
    most: 50,
    // One more is earned every 100 ms.
    tooMuch: 60,
    refusal: /1008 .* pings/,
    open: withRelay({}, (dial) => async (count) => {
      const socket = await dial();
      for (let i = 1; i < count; i++) socket.pong();
      await confirm(socket);
    }),
  },
  {
    what: 'bytes of an admin request',
    most: 8 * KIB,
    refusal: /8192/,
    open: withRelay({ adminSecret: SECRET }, (_, url) => async (size) => {
      const response = await fetch(`${url.replace('ws', 'http')}/admin/unban`, {
        method: 'POST',
        headers: { authorization: `Bearer ${SECRET}` },
        body: '{"user":"nobody"}'.padEnd(size),
      });
      assert(response.ok, await response.text());
    }),
  },
  { what: 'maxConnectionsPerAddress', most: 256, refusal: /1013 .* 256/, open: crowd({ proxies: 1 }) },
  { what: 'maxConnections', most: 4096, refusal: /1013 .* 4096/, open: crowd({}) },
];
