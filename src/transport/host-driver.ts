import type { Host } from '../relay/index.js';
import { Alarm, realClock } from './alarm.js';

/** The parts of a host that a driver uses. */
type Ticking = Pick<Host, 'rate' | 'deadlineMs' | 'update'>;

const drivers = /* @__PURE__ */ new WeakMap<Ticking, { readonly alarm: Alarm; users: number }>();

/**
 * Ticks a host on the real clock, and returns a function that stops doing so, which must be called only once. All
 * callers for one host share one timer. Only the first caller's `onTick` is told how late each tick began and how long
 * it took.
 */
export function driveHost(host: Ticking, onTick?: (lateMs: number, tookMs: number) => void): () => void {
  const driver = drivers.get(host) ?? { alarm: new Alarm(realClock, tick), users: 0 };

  function tick(nowMs: number): void {
    const lateMs = nowMs - host.deadlineMs;
    try {
      host.update(nowMs);
      if (lateMs >= 0 && lateMs < Infinity) onTick?.(lateMs, realClock() - nowMs);
    } finally {
      if (driver.users > 0) driver.alarm.ringBy(Math.min(host.deadlineMs, nowMs + 1000 / host.rate));
    }
  }

  drivers.set(host, driver);
  driver.users++;
  driver.alarm.ringBy(-Infinity);
  return () => {
    if (--driver.users > 0) return;
    driver.alarm.stop();
    drivers.delete(host);
  };
}
