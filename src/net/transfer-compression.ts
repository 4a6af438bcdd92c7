import { deflate } from '../bits/index.js';

/** Deflate can expand a thousandfold, and a peer could so buy seconds of this end's time with a few packets. */
export const MAX_INFLATION = 64;

/** A stored block that is empty and not the last, which deflate allows before any stream. */
const EMPTY_BLOCK = [0, 0, 0, 0xff, 0xff];

/** Deflates a transfer, and pads one that would shrink by more than a receiver accepts. */
export function deflateTransfer(plain: Uint8Array): Uint8Array {
  const deflated = deflate(plain);
  const blocks = Math.ceil((plain.length / MAX_INFLATION - deflated.length) / EMPTY_BLOCK.length);
  if (blocks <= 0) return deflated;
  const padded = new Uint8Array(blocks * EMPTY_BLOCK.length + deflated.length);
  for (let i = 0; i < blocks; i++) padded.set(EMPTY_BLOCK, i * EMPTY_BLOCK.length);
  padded.set(deflated, blocks * EMPTY_BLOCK.length);
  return padded;
}
