import { defineMessage, defineRpc, field } from 'posewire/schema';
import { expect, test } from 'vitest';
import { ConnectionPair } from '../../bench/soak/connection-pair.js';

const fields = { n: field.integer(0, 255) };
const [A, B, C] = (['unreliable', 'latest', 'reliable'] as const).map((channel, i) =>
  defineMessage('abc'[i], fields, { channel }),
);
const D = defineRpc('d', { request: fields, result: fields });

/** A whole short connection, packet by packet. A change here breaks every released peer, so it needs a new version. */
function converse(ordered: boolean) {
  const both = { declarations: [A, B, C, D] };
  const pair = new ConnectionPair({
    ordered,
    conditions: { latencyMs: 10 },
    both,
    client: { hello: Uint8Array.of(7) },
  });
  const { client, server } = pair;
  const lines = new Set<string>();
  pair.onPacket = (packet, to) => void lines.add(`${to === server ? '>' : '<'} ${Buffer.from(packet).toString('hex')}`);
  server.openLane(5, 'raw', { receive: () => false, receiveLarge() {} });
  server.handle(D, ({ n }) => ({ n: n + 1 }));
  const lane = client.openLane(5, 'raw', {});
  pair.run(100);
  for (const message of [A, B, C]) client.send(message, { n: 0x11 });
  void client.call(D, { n: 0x22 });
  lane.send(Uint8Array.of(0x33), pair.nowMs);
  lane.transfer(Uint8Array.of(0x44, 0x55), { label: 'x' });
  pair.run(100);
  client.close('ok');
  pair.run(100);
  return [...lines];
}

test('version 1 on an ordered link', () => {
  expect(converse(true)).toMatchInlineSnapshot(`
    [
      "> f8707701f8f201b004001080003c6f62a007",
      "< f9707701f8f201b004001080003c6f62a0",
      "< fb0d0100",
      "> fb0d0100",
      "> fb0e03002300",
      "< fb0e03002300",
      "> fb08020a110a0218110a031a002208020b110501330b07000005020001780b080100028a09004455",
      "< fb0a0412000023",
      "> faf8f200026f6b00",
    ]
  `);
});

test('version 1 on a datagram link', () => {
  expect(converse(false)).toMatchInlineSnapshot(`
    [
      "> f8707701f8f200b004001080003c6f62a007",
      "< f9707701f8f200b004001080003c6f62a0",
      "< fcf8f200000d00",
      "> fcf8f200000d00",
      "> fcf8f201000c06000023000001",
      "< fcf8f201000c06010000000003",
      "> fcf8f2020008020a110a030018110a04011a002209030b01110501330b0800000005020001780b09010100028a090044550c06010023000003",
      "< fcf8f202000a0500120000230c0702000a00200701",
      "> fcf8f203000c06020023000007",
      "> faf8f200026f6b00",
    ]
  `);
});
