import { describe } from '../base/index.js';

/**
 * Says whether a page from an origin may connect. An entry is an origin, in which `*.` may stand for any subdomain.
 * Only browsers send an origin and any other program can forge one, so a request without one passes.
 */
export function createOriginCheck(origins: readonly string[] | undefined): (origin: string | undefined) => boolean {
  if (origins === undefined) return () => true;
  if (!Array.isArray(origins)) throw new TypeError(`origins must be an array, got ${describe(origins)}`);
  const patterns = origins.map((entry) => normalise(entry).split('*'));
  return (origin) =>
    origin === undefined ||
    patterns.some(([start, end]) =>
      end === undefined ? origin === start : origin.startsWith(start!) && origin.endsWith(end),
    );
}

/** As a browser writes it: in lower case, without a default port or a final slash. */
function normalise(entry: string): string {
  const shaped = typeof entry === 'string' && /^[a-z][a-z\d+.-]*:\/\/(\*\.)?[^*/?#@\s]+\/?$/i.test(entry);
  if (!shaped || !URL.canParse(entry)) {
    throw new RangeError(`origins must be like "https://game.example" or "https://*.example", got ${describe(entry)}`);
  }
  const { protocol, host } = new URL(entry);
  return `${protocol}//${host}`;
}
