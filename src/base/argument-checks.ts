/** A short, printable form of any value, for an error message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 64 ? `${value.slice(0, 64)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'an array' : 'an object';
  return String(value);
}

/** The message of whatever was thrown, which need not be an Error. */
export function explain(thrown: unknown): string {
  const text = (thrown as { message?: unknown } | undefined)?.message ?? thrown;
  return typeof text === 'string' ? text : 'an unknown error';
}

/** Returns `value` if it is a number from `min` to `max`, and throws an error that names it otherwise. */
export function checkNumber(name: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && value >= min && value <= max) return value;
  throw new RangeError(`${name} must be a number from ${min} to ${max}, got ${describe(value)}`);
}

/** As `checkNumber`, for whole numbers. Infinity passes when it is `max`. */
export function checkInteger(name: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && value >= min && value <= max && Math.floor(value) === value) return value;
  throw new RangeError(`${name} must be a whole number from ${min} to ${max}, got ${describe(value)}`);
}

/** As `checkNumber`, for any number but NaN and the infinities. */
export function checkFinite(name: string, value: unknown): number {
  return checkNumber(name, value, -Number.MAX_VALUE, Number.MAX_VALUE);
}

/** Returns `value` if it is true or false, and throws an error that names it otherwise. */
export function checkBoolean(name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw new TypeError(`${name} must be true or false, got ${describe(value)}`);
}

/** Returns `timeMs` if it can be a moment on a clock. */
export function checkTime(timeMs: number): number {
  return checkNumber('the time in milliseconds', timeMs, -1e15, 1e15);
}

/** Returns `value` if it is one of `choices`, and throws an error that lists them otherwise. */
export function checkChoice<T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw new RangeError(`${name} must be one of ${choices.map(describe).join(', ')}, got ${describe(value)}`);
}

/** Returns `value` if it is a function, and throws an error that names it otherwise. */
export function checkFunction<T>(name: string, value: T): NonNullable<T> {
  if (typeof value === 'function') return value;
  throw new TypeError(`${name} must be a function, got ${describe(value)}`);
}
