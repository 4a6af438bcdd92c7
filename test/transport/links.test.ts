import { once } from 'node:events';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { defineMessage, defineRpc, field } from 'posewire/schema';
import { createSimulatedLink } from 'posewire/sim';
import {
  createMemoryLinks,
  createWebSocketLink,
  type LiveLink,
  runConnection,
  simulateLink,
  simulateSocket,
} from 'posewire/transport';
import { until } from '../support/waiting.js';

const Chat = defineMessage('chat', { text: field.string(100) });
const Add = defineRpc('add', { request: { a: field.integer(0, 99) }, result: { sum: field.integer(0, 999) } });
const declarations = [Chat, Add];

afterEach(() => void vi.useRealTimers());

async function listen(onLink: (link: LiveLink, socket: WebSocket) => void) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('connection', (socket) => onLink(createWebSocketLink(socket), socket));
  await once(server, 'listening');
  const close = () => new Promise((resolve) => server.close(resolve));
  return { url: `ws://127.0.0.1:${(server.address() as any).port}`, close };
}

function serve(link: LiveLink, heard: string[]) {
  const server = runConnection({ role: 'server', link, declarations });
  server.handle(Add, ({ a }) => ({ sum: a + 1 }));
  server.onMessage(Chat, ({ text }) => heard.push(text));
  return server;
}

describe('a running connection', () => {
  test('talks over memory with nobody calling update, and leaves no timer behind', async () => {
    vi.useFakeTimers();
    const [near, far] = createMemoryLinks();
    const heard: string[] = [];
    const server = serve(far, heard);
    const client = runConnection({ role: 'client', link: near, declarations });
    const sum = client.call(Add, { a: 4 });
    await vi.advanceTimersByTimeAsync(60_000);
    expect(await sum).toEqual({ sum: 5 });
    client.send(Chat, { text: 'bye' });
    client.close('done');
    await vi.advanceTimersByTimeAsync(100);
    expect(heard).toEqual(['bye']);
    expect(server.closure).toEqual({ code: 'closed', reason: 'done', remote: true });
    expect(vi.getTimerCount()).toBe(0);
  });

  test('talks over a WebSocket that is still opening, past text, and ends when the socket does', async () => {
    const heard: string[] = [];
    let far!: WebSocket;
    const site = await listen((link, socket) => {
      serve(link, heard);
      (far = socket).send("the game's own text");
    });
    const client = runConnection({ role: 'client', link: createWebSocketLink(new WebSocket(site.url)), declarations });
    client.send(Chat, { text: 'early' });
    expect(await client.call(Add, { a: 1 })).toEqual({ sum: 2 });
    expect(heard).toEqual(['early']);
    expect(client.stats.refused).toEqual({});
    far.close(1001, 'maintenance');
    await until(() => client.state === 'closed');
    expect(client.closure).toMatchObject({ code: 'link-failed', reason: 'maintenance' });
    await site.close();
  });

  test('says why a socket could not open', async () => {
    const site = await listen(() => undefined);
    await site.close();
    const client = runConnection({ role: 'client', link: createWebSocketLink(new WebSocket(site.url)) });
    await until(() => client.state === 'closed');
    expect(client.closure!.reason).toMatch(/ECONNREFUSED/);
  });

  test('ends at an error before the socket opens, which may have no message and no close after it', () => {
    const socket = Object.assign(new EventTarget(), { readyState: 0 });
    const onClose = vi.fn();
    createWebSocketLink(socket as any).on('close', onClose);
    const error = Object.assign(new AggregateError([]), { code: 'ECONNREFUSED' });
    socket.dispatchEvent(Object.assign(new Event('error'), { message: '', error }));
    expect(onClose.mock.calls).toEqual([[{ reason: 'the socket could not open: ECONNREFUSED', refused: false }]]);
  });

  test('names an option that it does not have, as the simulators do', () => {
    const [link] = createMemoryLinks();
    const stray: object = { latencyMs: 100 };
    for (const start of [
      () => runConnection({ role: 'client', link, ...stray }),
      () => simulateLink(link, stray),
      () => simulateSocket({ send() {}, receive() {}, ...stray }),
      () => createSimulatedLink(stray),
    ]) {
      expect(start).toThrow(/option.*"latencyMs"/);
    }
  });

  test('names a link that cannot deliver', () => {
    expect(() => runConnection({ role: 'client', link: { ordered: true, send() {} } as any })).toThrow(/link\.on/);
    expect(() => createWebSocketLink('ws://x' as any)).toThrow(/socket/);
  });
});
