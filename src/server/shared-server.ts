import type { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from 'node:net';
import type { Duplex } from 'node:stream';
import {
  asksForWebSocket,
  type HttpFront,
  type HttpHandlers,
  ignoreUpgrade,
  rejectSocket,
  routeOf,
} from './http-front.js';

/** The upgrade listeners that relays have added, as against a game's. One server may have several relays. */
const relayListeners = new WeakSet<object>();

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
    if (route !== '' || !asksForWebSocket(request as IncomingMessage)) return false;
    handlers.upgrade(request as IncomingMessage, second as Duplex, head as Buffer);
    return true;
  };
  const intercept: typeof emit = (name, ...args) => (attached && take(name, args)) || emit.call(server, name, ...args);
  // Node emits upgrades only while there is a listener, and then leaves open those that nobody answers.
  const answerUnheard = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    const listeners = server.listeners('upgrade');
    if (listeners[0] !== answerUnheard || !listeners.every((listener) => relayListeners.has(listener))) return;
    if (asksForWebSocket(request)) rejectSocket(socket, 404, 'there is no WebSocket at this path');
    else ignoreUpgrade(server, request, socket, head);
  };
  relayListeners.add(answerUnheard);
  emitter.emit = intercept;
  server.on('upgrade', answerUnheard);
  return {
    server,
    async close() {
      attached = false;
      server.off('upgrade', answerUnheard);
      if (emitter.emit === intercept) emitter.emit = emit;
    },
  };
}
