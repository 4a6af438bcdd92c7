import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { WriteBatch } from '../../src/server/write-batch.js';

it('packets stay whole for a socket that is backed up, and for a stream that keeps them, while others reuse the memory', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  async function createPair() {
    const reader = connect((server.address() as any).port, '127.0.0.1');
    return { reader, writer: (await once(server, 'connection'))[0] };
  }
  const keeper = new PassThrough({ highWaterMark: 2 ** 30 });
  const quick = await createPair();
  const slow = await createPair();
  const streams = [
    { ...slow, size: 9000 },
    { ...quick, size: 40 },
    { reader: keeper, writer: keeper, size: 70 },
  ].map((stream) => ({ ...stream, sent: [] as Buffer[] }));

  const batch = new WriteBatch();
  for (let round = 0, backedUp = 0; backedUp < 50; round++) {
    expect(round).toBeLessThan(10_000);
    for (const [index, { writer, size, sent }] of streams.entries()) {
      sent.push(Buffer.alloc(size, (3 * round + index) % 251));
      writer.write(batch.add(writer, sent.at(-1)!));
    }
    if (slow.writer.writableLength > 0) backedUp++;
  }
  batch.flush();
  for (const { writer, reader, sent } of streams) {
    writer.end();
    expect((await buffer(reader)).equals(Buffer.concat(sent))).toBe(true);
  }
});
