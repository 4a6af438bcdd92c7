import assert from 'node:assert/strict';
import type { ConnectionOptions, Transfer } from 'posewire/net';
import { type Channel, defineMessage, defineRpc, field } from 'posewire/schema';
import { connect } from '../connection-pair.js';
import { type Attempt, KIB, type Limit, MIB, topUp } from '../limit.js';
import { assertSameBytes, noise, text } from '../samples.js';

/** Sends a message whose size on the wire is the size tried. Each of its two fields takes 3 bytes for a length. */
const carry = (ordered: boolean, channel: Channel, options?: Partial<ConnectionOptions>) => (): Attempt => {
  const Sample = defineMessage('sample', { a: field.bytes(8 * MIB), b: field.bytes(8 * MIB) }, { channel });
  const { stage, client, server } = connect(ordered, { ...options, declarations: [Sample] });
  let got: Uint8Array | undefined;
  server.onMessage(Sample, ({ a, b }) => (got = Buffer.concat([a, b])));
  return async (size) => {
    const bytes = noise(size - 6);
    got = undefined;
    client.send(Sample, { a: bytes.subarray(0, size >> 1), b: bytes.subarray(size >> 1) });
    await stage.until(() => got);
    assertSameBytes(got, bytes);
  };
};

/** Starts transfers all at once, as many and as large as `plan` says for the size tried. */
const transfer = (plan: (size: number) => { sizes: number[]; label?: string }) => (): Attempt => {
  const { stage, client, server } = connect(true);
  const arrived: Transfer[] = [];
  server.openLane(5, 'files', { receiveLarge: (_, incoming) => arrived.push(incoming) });
  const lane = client.openLane(5, 'files', {});
  const bytes = new Uint8Array(8 * MIB);
  return async (size) => {
    const { sizes, label = '' } = plan(size);
    const started = sizes.map((length) => lane.transfer(bytes.subarray(0, length), { label }));
    const failure = started.at(-1)!.failure;
    if (failure) for (const { cancel } of started) cancel();
    assert.ifError(failure);
    await stage.until(() => arrived.length === sizes.length);
    assert(arrived.splice(0).every((incoming) => incoming.label === label));
  };
};

const greet = (ordered: boolean) => (): Attempt => async (size) => {
  const hello = noise(size);
  const { stage, client, server } = connect(ordered, { hello, onHello: (heard, end) => end.accept(heard) });
  let reply: Uint8Array | undefined;
  client.on('open', (greeting) => (reply = greeting));
  await stage.until(() => reply && server.state === 'open');
  assertSameBytes(reply, hello);
};

const Note = defineMessage('note', {});
const Spark = defineMessage('spark', { n: field.integer(0, 9999) }, { channel: 'unreliable' });
const Echo = defineRpc('echo', { request: { n: field.integer(0, 9999) }, result: { n: field.integer(0, 9999) } });

export const limits: Limit[] = [
  ...[true, false].flatMap((ordered): Limit[] => {
    const link = ordered ? 'ordered' : 'datagrams';
    const most = 8 * MIB + 4 * KIB;
    return [
      { what: `bytes, unreliable, ${link}`, most: 1168, refusal: /at most 1168/, open: carry(ordered, 'unreliable') },
      { what: `bytes, latest, ${link}`, most: 1168, refusal: /at most 1168/, open: carry(ordered, 'latest') },
      { what: `bytes, reliable, ${link}`, most: 65_536, refusal: /at most 65536/, open: carry(ordered, 'reliable') },
      { what: `bytes, large, ${link}`, most, refusal: /at most 8392704/, open: carry(ordered, 'large') },
      { what: `bytes of a hello, ${link}`, most: ordered ? 4096 : 1183, refusal: /hello/, open: greet(ordered) },
    ];
  }),
  {
    what: 'bytes, large, in the smallest datagrams',
    most: 8 * MIB + 4 * KIB,
    refusal: /at most 8392704/,
    open: carry(false, 'large', { maxPacketBytes: 512 }),
  },
  {
    what: 'maxPacketBytes',
    most: 65_000,
    refusal: /maxPacketBytes .* 65000/,
    open: () => (maxPacketBytes) => carry(false, 'unreliable', { maxPacketBytes })()(maxPacketBytes - 32),
  },
  {
    what: 'transfers unfinished',
    most: 256,
    refusal: /256 transfers/,
    open: transfer((count) => ({ sizes: topUp([], count, () => 4 * KIB) })),
  },
  {
    what: 'bytes of transfers unfinished',
    most: 64 * MIB,
    refusal: /67108864 bytes/,
    open: transfer((size) => ({
      sizes: topUp([], Math.ceil(size / (8 * MIB)), (i) => Math.min(8 * MIB, size - i * 8 * MIB)),
    })),
  },
  {
    what: 'bytes of a label',
    most: 128,
    refusal: /label .* 128/,
    open: transfer((size) => ({ sizes: [1], label: text(size) })),
  },
  {
    what: 'empty reliable messages waiting',
    most: (4 * MIB) / 64,
    refusal: /overflow .* 4194304/,
    // This refusal ends the connection, so each attempt has its own.
    open: () => async (count) => {
      const { stage, client, server } = connect(false, { declarations: [Note] });
      let heard = 0;
      server.onMessage(Note, () => heard++);
      for (let i = 0; i < count; i++) client.send(Note, {});
      await stage.until(() => heard === count);
    },
  },
  {
    what: 'unreliable messages waiting',
    most: 1024,
    refusal: /1 dropped/,
    open() {
      const { stage, client, server } = connect(false, { declarations: [Spark] });
      const heard: number[] = [];
      server.onMessage(Spark, ({ n }) => heard.push(n));
      return async (count) => {
        for (let n = 0; n < count; n++) client.send(Spark, { n });
        await stage.until(() => heard.at(-1) === count - 1);
        assert(heard.splice(0).length === count, `${client.stats.dropped} dropped`);
      };
    },
  },
  {
    what: 'calls waiting',
    most: 1024,
    refusal: /busy 1024 calls/,
    open() {
      const { stage, client, server } = connect(false, { declarations: [Echo] });
      server.handle(Echo, (request) => Promise.resolve(request));
      return async (count) => {
        const calls = topUp<Promise<{ n: number }>>([], count, (n) => client.call(Echo, { n }));
        await stage.settle(Promise.allSettled(calls));
        assert((await Promise.all(calls)).every(({ n }, i) => n === i));
      };
    },
  },
  {
    what: 'declarations',
    most: 1024,
    refusal: /at most 1024 declarations/,
    open: () => async (count) => {
      const declarations = Array.from({ length: count }, (_, i) => Spark.extend(`spark ${i}`, {}));
      const { stage, client, server } = connect(false, { declarations });
      let heard = 0;
      for (const [i, message] of declarations.entries()) {
        server.onMessage(message, ({ n }) => (heard += Number(n === i)));
        client.send(message, { n: i });
      }
      await stage.until(() => heard === count);
    },
  },
];
