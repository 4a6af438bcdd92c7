import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { createConnection, createStreamFramer } from 'posewire/net';
import { expect, onTestFinished, test } from 'vitest';
import { noise, sha256 } from '../../bench/soak/payloads.js';
import { declarations, Double, File } from '../support/connections.js';

function overSocket(role: 'client' | 'server', socket: Socket) {
  const framer = createStreamFramer();
  const link = {
    ordered: true,
    send: (packet: Uint8Array) => socket.write(framer.frame(packet)),
    bufferedBytes: () => socket.writableLength,
  };
  const connection = createConnection({ role, link, declarations, timeoutMs: Infinity, stallMs: Infinity });
  socket.on('data', (chunk) => framer.read(chunk)!.forEach((packet) => connection.receive(packet, performance.now())));
  socket.on('error', (error) => connection.abort(error.message));
  const timer = setInterval(() => connection.update(performance.now()), 5);
  onTestFinished(() => {
    clearInterval(timer);
    socket.destroy();
  });
  return connection;
}

test('a call, a file and a close cross a real TCP socket', async () => {
  const listener = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const client = overSocket('client', connect((listener.address() as AddressInfo).port, '127.0.0.1'));
  const server = overSocket('server', (await once(listener, 'connection'))[0]);
  server.handle(Double, ({ n }) => ({ n: 2 * n }));
  const hash = new Promise((resolve) => server.onMessage(File, ({ data }) => resolve(sha256(data))));
  const closure = new Promise((resolve) => server.on('close', resolve));

  const data = noise(200_000, 1);
  client.send(File, { data });
  expect(await client.call(Double, { n: 21 }, { timeoutMs: Infinity })).toEqual({ n: 42 });
  expect(await hash).toBe(sha256(data));
  client.close('done');
  expect(await closure).toEqual({ code: 'closed', reason: 'done', remote: true });
});
