import { type Closure, type Connection, createConnection } from 'posewire/net';
import { defineMessage, field } from 'posewire/schema';
import { describe, expect, test } from 'vitest';
import {
  Chat,
  collect,
  createDirectPair,
  createPair,
  Double,
  LINK_KINDS,
  openPair,
  range,
} from '../support/connections.js';

const silent = { ordered: true, send() {} };

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test('the handshake carries a hello and a reply, and can wait for the answer', () => {
    const hellos: Uint8Array[] = [];
    const greetings: Uint8Array[] = [];
    const pair = createPair({
      ordered,
      conditions: { latencyMs: 20, loss: 0.3, duplicate: 0.5 },
      client: { hello: Uint8Array.of(1, 2) },
      server: { onHello: (hello) => void hellos.push(hello) },
    });
    for (const end of [pair.server, pair.client]) end.on('open', (greeting) => greetings.push(greeting));
    const chats = collect(pair.server, Chat);
    pair.client.send(Chat, { n: 1 });
    pair.run(3000);
    expect([pair.client.state, pair.server.state, chats]).toEqual(['connecting', 'connecting', []]);
    pair.server.accept(Uint8Array.of(3));
    expect(() => pair.server.accept()).toThrow('call it once');
    pair.run(5000);
    expect(hellos).toEqual([Uint8Array.of(1, 2)]);
    expect(greetings).toEqual([Uint8Array.of(1, 2), Uint8Array.of(3)]);
    expect(chats).toEqual([{ n: 1 }]);
  });

  test('a refusal reaches the client with its reason', () => {
    const pair = createPair({ ordered, server: { onHello: (_, server) => server.refuse('the room is full') } });
    pair.run(100);
    expect(pair.client.closure).toEqual({ code: 'refused', reason: 'the room is full', remote: true });
    expect(pair.server.closure).toMatchObject({ code: 'refused', remote: false });
  });

  test('an unanswered hello times out however often it is repeated, and a late accept does nothing', () => {
    const pair = createPair({ ordered, server: { onHello() {}, timeoutMs: 2000 } });
    pair.run(1999);
    expect(pair.server.state).toBe('connecting');
    pair.run(100);
    pair.server.accept();
    expect([pair.server.closure?.code, pair.client.closure?.code]).toEqual(['timeout', 'timeout']);
  });

  test('different declarations are named at both ends', () => {
    const chat = (maxBytes: number) => ({ declarations: [defineMessage('chat', { text: field.string(maxBytes) })] });
    const pair = createPair({ ordered, client: chat(200), server: chat(100) });
    pair.run(100);
    expect(pair.client.closure).toMatchObject({ code: 'wrong-declarations' });
    expect(pair.client.closure?.reason).toMatch(/"chat".*text is string\(200\) here and string\(100\)/);
    expect(pair.server.closure?.reason).toMatch(/"chat".*text is string\(100\) here and string\(200\)/);
  });

  test('a different version is named at both ends', () => {
    const pair = createPair({ ordered });
    pair.onPacket = (packet, receiver) => void (receiver === pair.server && (packet[3] = 9));
    pair.run(100);
    const reason = 'the client speaks protocol version 9, and the server version 1';
    for (const { closure } of [pair.client, pair.server])
      expect(closure).toMatchObject({ code: 'wrong-version', reason });
  });

  test('an idle connection stays open for little, and times out when the link dies', () => {
    const pair = openPair({ ordered });
    pair.run(60_000);
    expect(pair.client.state).toBe('open');
    expect(pair.up.stats.sentBytes / 60).toBeLessThan(ordered ? 12 : 40);
    pair.onPacket = () => false;
    pair.run(8900);
    expect(pair.client.state).toBe('open');
    pair.run(1200);
    expect(pair.client.closure).toEqual({ code: 'timeout', reason: 'nothing was heard for 10000 ms', remote: false });
  });

  test('a hidden tab that only receives stays connected', () => {
    const pair = openPair({ ordered });
    pair.client.update = () => {};
    Object.defineProperty(pair.client, 'deadlineMs', { get: () => Infinity, configurable: true });
    // `receive` reads the real deadline.
    pair.onPacket = (packet, receiver) => {
      if (receiver !== pair.client) return true;
      Reflect.deleteProperty(receiver, 'deadlineMs');
      receiver.receive(packet, pair.nowMs);
      Object.defineProperty(receiver, 'deadlineMs', { get: () => Infinity, configurable: true });
      return false;
    };
    pair.run(300_000);
    expect([pair.client.state, pair.server.state]).toEqual(['open', 'open']);
    expect(pair.server.roundTripMs).toBeCloseTo(40, -1);
  });

  test('close delivers what was queued, then its reason, once', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 20, loss: 0.2 } });
    const seen: (number | Closure)[] = [];
    pair.server.onMessage(Chat, ({ n }) => seen.push(n));
    pair.server.on('close', (closure) => seen.push(closure));
    for (const n of range(3000)) pair.client.send(Chat, { n });
    pair.client.close('bye');
    expect(pair.client.state).toBe(ordered ? 'closed' : 'closing');
    pair.client.send(Chat, { n: 9 });
    pair.client.close('again');
    pair.run(9000);
    expect(seen).toEqual([...range(3000), { code: 'closed', reason: 'bye', remote: true }]);
    expect(pair.client.deadlineMs).toBe(Infinity);
  });

  test('a listener can close, and hears nothing after', () => {
    const pair = openPair({ ordered });
    const chats = collect(pair.server, Chat);
    pair.server.onMessage(Chat, () => pair.server.close('é'.repeat(1000)));
    for (const n of range(3)) pair.client.send(Chat, { n });
    pair.run(200);
    expect(chats).toEqual([{ n: 0 }]);
    expect(pair.client.closure?.reason).toBe('é'.repeat(200));
  });

  test('a listener that throws loses no message', () => {
    const pair = openPair({ ordered });
    pair.server.onMessage(Chat, ({ n }) => {
      if (n % 2 === 0) throw new Error(`oops ${n}`);
    });
    const chats = collect(pair.server, Chat);
    for (const n of [0, 1]) pair.client.send(Chat, { n });
    expect(() => pair.run(100)).toThrow('oops 0');
    const errors: unknown[] = [];
    pair.server.on('error', (error) => errors.push(error));
    for (const n of [2, 3]) pair.client.send(Chat, { n });
    pair.run(100);
    expect(chats.map(({ n }) => n)).toEqual(range(4));
    expect(errors).toEqual([new Error('oops 2')]);
  });

  test('links that call each other at once keep the order', async () => {
    const { client, server } = createDirectPair(ordered);
    const seen: number[] = [];
    const bounce = (end: Connection) =>
      end.onMessage(Chat, ({ n }) => {
        seen.push(n);
        if (n < 5000) end.send(Chat, { n: n + 1 });
        end.flush(0);
      });
    bounce(client);
    bounce(server);
    server.handle(Double, ({ n }) => ({ n: 2 * n }));
    const result = client.call(Double, { n: 4 });
    client.send(Chat, { n: 4900 });
    client.flush(0);
    client.flush(0);
    expect(seen).toEqual(range(101).map((n) => n + 4900));
    expect(await result).toEqual({ n: 8 });
  });
});

test('a lost close packet is said again when the peer next speaks', () => {
  const pair = openPair();
  pair.down.configure({ loss: 1 });
  pair.server.close('kicked');
  pair.down.configure({ loss: 0 });
  pair.run(1200);
  expect(pair.client.closure?.reason).toBe('kicked');
});

test('a close whose messages never arrive says so', () => {
  const pair = openPair();
  pair.up.configure({ loss: 1 });
  pair.client.send(Chat, { n: 1 });
  pair.down.configure({ loss: 1 });
  pair.client.close();
  pair.run(11_000);
  expect(pair.client.closure?.code).toBe('stalled');
});

test('abort sends nothing', () => {
  const pair = openPair();
  const { sent } = pair.up.stats;
  pair.client.abort('socket closed');
  pair.run(2000);
  expect(pair.client.closure).toEqual({ code: 'link-failed', reason: 'socket closed', remote: false });
  expect(pair.up.stats.sent).toBe(sent);
});

test.each(LINK_KINDS)('a send that throws on $kind', ({ ordered }) => {
  const pair = openPair({ ordered });
  const chats = collect(pair.server, Chat);
  pair.up.send = () => JSON.parse('{');
  pair.client.send(Chat, { n: 1 });
  pair.run(50);
  Reflect.deleteProperty(pair.up, 'send');
  pair.run(2000);
  expect(pair.client.closure?.code).toBe(ordered ? 'link-failed' : undefined);
  expect(chats).toHaveLength(ordered ? 0 : 1);
});

test('an onHello that throws refuses the client, and tells it nothing of why', () => {
  const pair = createPair({ server: { onHello: () => JSON.parse('secret') } });
  expect(() => pair.run(100)).toThrow(SyntaxError);
  pair.run(100);
  expect(pair.client.closure).toMatchObject({ code: 'refused', reason: 'the server could not check the hello' });
});

test('ends that disagree about the link say so', () => {
  const server: Connection = createConnection({
    role: 'server',
    link: { ordered: false, send: (p) => client.receive(p, 0) },
  });
  const client: Connection = createConnection({
    role: 'client',
    link: { ordered: true, send: (p) => server.receive(p, 0) },
  });
  client.update(0);
  expect(client.closure?.reason).toBe('link.ordered is true on the client and false on the server');
});

test('a hello fits at its limit and throws above it', () => {
  for (const [ordered, maxBytes] of [
    [true, 4096],
    [false, 1183],
  ] as const) {
    expect(openPair({ ordered, client: { hello: new Uint8Array(maxBytes) } }).server.state).toBe('open');
    expect(() => createPair({ ordered, client: { hello: new Uint8Array(maxBytes + 1) } })).toThrow(
      'hello may be at most',
    );
  }
});

test('misuse names the argument', () => {
  const create = (options: object) => createConnection({ role: 'client', link: silent, ...options });
  expect(() => create({ role: 'peer' })).toThrow('role');
  expect(() => create({ link: {} })).toThrow('link.send');
  expect(() => create({ link: { send() {} } })).toThrow('link.ordered');
  expect(() => create({ maxPacketBytes: 511 })).toThrow('maxPacketBytes');
  expect(() => create({ bytesPerSecond: NaN })).toThrow('bytesPerSecond');
  expect(() => create({ declarations: Chat })).toThrow('declarations');
  expect(() => create({ declarations: 'chat' })).toThrow('declarations');
  const connection = create({ declarations: [Double] });
  expect(() => connection.send(Chat, { n: 1 })).toThrow('message "chat" is not in this connection\'s declarations');
  expect(() => connection.send(Double as any, {})).toThrow('defineMessage');
  expect(() => connection.update(undefined as any)).toThrow('nowMs');
  expect(() => connection.receive('text' as any, 0)).toThrow('packet');
  expect(() => connection.refuse('no')).toThrow('onHello');
  expect(() => connection.openLane(8, 'x', {})).toThrow('id');
});
