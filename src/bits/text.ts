import { checkInteger, describe } from '../base/index.js';

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** The UTF-8 bytes of `text`. */
export function encodeText(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text);
}

/** The text in `bytes`, or undefined when they are not UTF-8. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

/** As much of `text` as fits in `maxBytes` of UTF-8, cut between characters. */
export function truncateText(text: string, maxBytes: number): string {
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** Returns `text` if it is a string of `minBytes` to `maxBytes` in UTF-8, and throws an error that names it otherwise. */
export function checkText(name: string, text: string, maxBytes = Infinity, minBytes = 0): string {
  if (typeof text !== 'string') throw new TypeError(`${name} must be a string, got ${describe(text)}`);
  checkInteger(`the size in bytes of ${name}`, encodeText(text).length, minBytes, maxBytes);
  return text;
}
