import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for a condition on the real clock, and gives its value. The limit only ends a test that hangs. */
export async function until<T>(condition: () => T | Promise<T>, limitMs = 60_000): Promise<NonNullable<T>> {
  const startMs = performance.now();
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() - startMs > limitMs) throw new Error(`this never came true: ${condition}`);
    await sleep(10);
  }
}
