// A 32-bit range coder that carries into the bytes already written.
import { FLAG_BITS, type Model, RAW_CHUNK_BITS, sizeOf, STARTS_STRIDE, TOKEN_BITS } from './model.js';
import { SYMBOL_FLAG, SYMBOL_RAW, SYMBOL_RESIDUAL } from './symbols.js';

/**
 * How many bytes end a body: the fewest for which every continuation stays inside the final interval. No body is then
 * the start of another, so a reader can tell any truncation and any trailing byte.
 */
export function closingBytes(low: number, range: number): number {
  return (-low & 0xff_ffff) + 2 ** 24 <= range ? 1 : 2;
}

function carry(out: Uint8Array, end: number): void {
  for (let at = end - 1; ++out[at]! === 256;) at--;
}

/** Codes `length` integers of `symbols` at `out[start]`, and returns where they end. */
export function writeSymbols(
  model: Model,
  symbols: Int32Array,
  length: number,
  out: Uint8Array,
  start: number,
): number {
  const { flags, choices, starts } = model;
  let at = start;
  let low = 0;
  let range = -1;
  let raw = 0;
  let rawBits = 0;
  for (let i = 0; i < length || rawBits > 0;) {
    let offset: number;
    if (rawBits > 0) {
      const bits = Math.min(rawBits, RAW_CHUNK_BITS);
      rawBits -= bits;
      range = range >>> bits;
      offset = Math.imul(range, (raw >>> rawBits) & ((1 << bits) - 1));
    } else {
      const type = symbols[i]! & 3;
      const context = symbols[i++]! >> 2;
      const value = symbols[i++]!;
      if (type === SYMBOL_RESIDUAL) {
        const sign = value >> 31;
        raw = ((value ^ sign) - sign) | 0;
        const size = sizeOf(raw);
        const entry = STARTS_STRIDE * choices[context]! + (size === 0 ? 0 : 2 * size - 1 - sign);
        const unit = range >>> TOKEN_BITS;
        offset = Math.imul(unit, starts[entry]!);
        range = Math.imul(unit, starts[entry + 1]! - starts[entry]!);
        rawBits = size < 8 ? 0 : size - 5;
      } else if (type === SYMBOL_RAW) {
        raw = value;
        rawBits = context;
        continue;
      } else {
        const split = Math.imul(range >>> FLAG_BITS, type === SYMBOL_FLAG ? flags[context]! : context);
        offset = value === 0 ? 0 : split;
        range = value === 0 ? split : (range - split) | 0;
      }
    }
    low = (low + offset) | 0;
    if (low >>> 0 < offset >>> 0) carry(out, at);
    for (; range >>> 24 === 0; range <<= 8, low <<= 8) out[at++] = low >>> 24;
  }

  const count = closingBytes(low, range >>> 0);
  const rounding = -low & (-1 >>> (8 * count));
  low = (low + rounding) | 0;
  if (low >>> 0 < rounding) carry(out, at);
  out[at++] = low >>> 24;
  if (count === 2) out[at++] = low >>> 16;
  return at;
}
