import { TokenBucket } from '../base/index.js';

/** How much an entry matters. */
export type LogLevel = 'info' | 'warn' | 'error';

type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/**
 * One thing that happened. Beside these fields it has others, which depend on `event`. Text that players wrote is only
 * ever the value of one of those.
 */
export interface LogEntry extends LogFields {
  /** When it happened, as ISO 8601 in UTC. */
  readonly time: string;
  /** How much it matters. */
  readonly level: LogLevel;
  /** What happened, as a fixed word such as `listening`. */
  readonly event: string;
}

/** Writes one entry. */
export type Log = (level: LogLevel, event: string, fields?: LogFields) => void;

/** The code with which a log function fails when it has dropped an entry, and there is nowhere to say so. */
export const LOG_DROPPED = 'log-dropped';

const MAX_FIELD_LENGTH = 2000;
const ENTRIES_PER_SECOND = 200;
const BURST_SECONDS = 10;

/** One line of JSON. Characters that JSON lets through, and that would steer a terminal or split a line, are escaped. */
export function formatLogEntry(entry: LogEntry): string {
  return JSON.stringify(entry).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Where entries go when the embedder names no place: errors to stderr, and the rest nowhere. */
export function logErrors(entry: LogEntry): void {
  if (entry.level === 'error') console.error(formatLogEntry(entry));
}

/**
 * Stamps entries for `write`. Each level has a rate of its own, so that a flood fills no disk and hides no error.
 * `onDrop` hears of each entry that is over that rate, or that `write` fails on.
 */
export function createLog(write: (entry: LogEntry) => void, onDrop?: () => void): Log {
  const allowance = (): { bucket: TokenBucket; skipped: number } => ({
    bucket: new TokenBucket(ENTRIES_PER_SECOND, BURST_SECONDS),
    skipped: 0,
  });
  const levels = { info: allowance(), warn: allowance(), error: allowance() };
  return (level, event, fields = {}) => {
    const limit = levels[level];
    const drop = (earlier = 0): void => {
      limit.skipped += earlier + 1;
      onDrop?.();
    };
    if (!limit.bucket.take(performance.now())) return drop();
    const entry: Record<string, unknown> = { time: new Date().toISOString(), level, event };
    for (const [name, value] of Object.entries(fields)) {
      if (value !== undefined) entry[name] = typeof value === 'string' ? value.slice(0, MAX_FIELD_LENGTH) : value;
    }
    if (limit.skipped > 0) entry.skipped = limit.skipped;
    limit.skipped = 0;
    // It runs at once. The promise also catches what an async function throws, which would end the process.
    new Promise((resolve) => resolve(write(entry as LogEntry))).catch((error: unknown) => {
      drop(entry.skipped as number | undefined);
      if ((error as { code?: unknown } | undefined)?.code === LOG_DROPPED) return;
      console.error("posewire: the relay's log function threw", error);
    });
  };
}

/** Whatever was thrown, as text for a log. */
export function errorText(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}
