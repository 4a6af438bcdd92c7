// The float16 package's getFloat16 and setFloat16 add a WeakMap entry on every call, and that table never shrinks.

const SIGN = 0x8000;
/** Every half float is a whole number of 2⁻²⁴ths. */
const STEPS = 0x100_0000;

/** The 16 bits of a finite value that a half float holds exactly. */
export function bitsOfHalf(half: number): number {
  const steps = Math.abs(half) * STEPS;
  const shift = Math.max(0, 31 - Math.clz32(steps / 1024));
  return (half < 0 || Object.is(half, -0) ? SIGN : 0) | (1024 * shift + steps / (1 << shift));
}

/** The value of a half float's 16 bits. */
export function halfOfBits(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits & SIGN ? -1 : 1;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : NaN;
  return (sign * (exponent === 0 ? fraction : (1024 + fraction) * (1 << (exponent - 1)))) / STEPS;
}
