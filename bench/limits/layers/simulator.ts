import assert from 'node:assert/strict';
import { createSimulatedLink } from 'posewire/sim';
import type { Attempt, Limit } from '../limit.js';

/** Piles packets up on an ordered link, and then takes them all off. */
const pile = (packetBytes: number) => (): Attempt => {
  const link = createSimulatedLink({ ordered: true, conditions: { latencyMs: 50, jitterMs: 20 } });
  const packet = new Uint8Array(packetBytes);
  let nowMs = 0;
  return (count) => {
    let arrived = 0;
    try {
      for (let i = 0; i < count; i++) link.send(packet, nowMs);
    } finally {
      for (nowMs += 1000; link.poll(nowMs);) arrived++;
    }
    assert.equal(arrived, count);
  };
};

export const limits: Limit[] = [
  { what: 'packets held', most: 2 ** 18, refusal: /stream is full/, open: pile(1) },
  { what: 'KiB held', most: 2 ** 16, refusal: /stream is full/, open: pile(1024) },
];
