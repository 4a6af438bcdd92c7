import { deflateSync, Inflate, inflateSync } from 'fflate';

/** Deflate expands at most 1,032-fold, so one step of inflating does about 2 MB of work at the very most. */
const STEP_BYTES = 2048;

/** Raw deflate (RFC 1951). */
export function deflate(bytes: Uint8Array): Uint8Array {
  return deflateSync(bytes);
}

/**
 * Inflates raw deflate data that must come to exactly `size` bytes; undefined when it is damaged, shorter or longer.
 * The caller caps `size`. Work and memory follow `size` and the input's length, never what the input claims.
 */
export function inflateExactly(bytes: Uint8Array, size: number): Uint8Array | undefined {
  if (bytes.length === 0) return undefined;
  try {
    return bytes.length <= STEP_BYTES ? inflateAtOnce(bytes, size) : inflateInSteps(bytes, size);
  } catch {
    return undefined;
  }
}

function inflateAtOnce(bytes: Uint8Array, size: number): Uint8Array | undefined {
  // fflate drops what does not fit in `out` without a word, so the spare byte is what shows an overrun.
  const inflated = inflateSync(bytes, { out: new Uint8Array(size + 1) });
  return inflated.length === size ? inflated : undefined;
}

function inflateInSteps(bytes: Uint8Array, size: number): Uint8Array | undefined {
  const inflated = new Uint8Array(size);
  let length = 0;
  const stream = new Inflate((chunk) => {
    // `set` throws on an overrun, which ends the inflating.
    inflated.set(chunk, length);
    length += chunk.length;
  });
  for (let at = 0, idle = 0; at < bytes.length; at += STEP_BYTES) {
    const before = length;
    stream.push(bytes.subarray(at, at + STEP_BYTES), at + STEP_BYTES >= bytes.length);
    // fflate copies unconsumed input again at every step. No honest block holds back more than 64 KiB.
    idle = length === before ? idle + STEP_BYTES : 0;
    if (idle > 2 ** 17) return undefined;
  }
  return length === size ? inflated : undefined;
}
