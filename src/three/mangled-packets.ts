// A transport that was made for text or JSON delivers our packets as something else. Nobody would ever appear, and
// since the game's own messages are ignored, nothing would say why.

import { BROADCAST_VERSION as VERSION, MAGIC, PLAIN, SEALED } from '../room/index.js';

/** The start of a broadcast packet, up to the end of its sender's id. */
const HEADER_BYTES = 6;
/** How much of a text, and how many fields of an envelope, are looked at, and how many headers are remembered. */
const TEXT_LENGTH = 96;
const MAX_FIELDS = 16;
const MAX_SUSPECTS = 256;
/** How many envelopes deep a packet is looked for. */
const ENVELOPES = 2;

/** A guess at what a message once was: the form that it has now, and the first bytes that it would have had. */
type Reading = readonly [form: string, bytes: ArrayLike<unknown>];

const codesOf = (text: string): number[] => Array.from(text, (letter) => letter.charCodeAt(0));

/** Returns a function to show each message that is not a packet. It calls `onFound` once, if some used to be. */
export function watchForMangledPackets(onFound: (cause: string) => void): (data: unknown) => void {
  let suspects: Set<string> | undefined = new Set();
  return (data) => {
    if (!suspects) return;
    for (const [form, bytes] of readingsOf(data, ENVELOPES)) {
      if (bytes[0] !== MAGIC || (bytes[1] !== PLAIN && bytes[1] !== SEALED)) continue;
      // Two bytes can be chance, so a plain packet counts when its sender's id has come before.
      const header = Array.from({ length: HEADER_BYTES }, (_, at) => bytes[at]).join();
      if ((bytes[1] === SEALED && bytes[2] === VERSION) || suspects.has(header)) {
        suspects = undefined;
        return onFound(
          `packets arrive as ${form}, not as the bytes that were sent: have the transport carry binary data, or turn them back into a Uint8Array for receive`,
        );
      }
      if (suspects.size >= MAX_SUSPECTS) suspects.clear();
      return void suspects.add(header);
    }
  };
}

function readingsOf(data: unknown, envelopes: number): Reading[] {
  if (typeof data === 'string') return readingsOfText(data.slice(0, TEXT_LENGTH));
  if (typeof data !== 'object' || data === null) return [];
  if (data instanceof ArrayBuffer) return data.byteLength > 0 ? readingsOf(new Uint8Array(data), 0) : [];
  if (data instanceof Uint8Array) {
    // Not a TextDecoder, which would make any binary message look like a packet that has been through one.
    const text = String.fromCharCode(...data.subarray(0, TEXT_LENGTH)).replaceAll('\xef\xbf\xbd', '\ufffd');
    return [['bytes', data], ...readingsOfText(text)];
  }
  const own: Reading = [
    Array.isArray(data) ? 'an array of numbers' : 'an object, as JSON makes of bytes',
    data as ArrayLike<unknown>,
  ];
  if (envelopes === 0 || ArrayBuffer.isView(data)) return [own];
  const inner = (Array.isArray(data) ? data : Object.values(data))
    .slice(0, MAX_FIELDS)
    .flatMap((field) => readingsOf(field, envelopes - 1));
  const fields = inner.map(([form, bytes]): Reading => [`${form} in a field of another value`, bytes]);
  return [own, ...fields];
}

function readingsOfText(text: string): Reading[] {
  // Bytes that are not valid UTF-8 are lost in decoding, so these two can only be recognised.
  if (text.startsWith('\ufffd\ufffd')) return [['UTF-8 text', [MAGIC, PLAIN]]];
  if (text.startsWith('\ufffdp\x01')) return [['UTF-8 text', [MAGIC, SEALED, VERSION]]];
  if (/^\[object (ArrayBuffer|Blob|Uint8Array)\]$/.test(text))
    return [[`the text "${text}"`, [MAGIC, SEALED, VERSION]]];
  const [numbers] = /247(,\s*("\d+":\s*)?\d+){5}/.exec(text) ?? [''];
  const [hex] = /^f7[\da-f]{10}/i.exec(text) ?? [''];
  const [, base64 = ''] = /(?:^|")(9[A-Za-z\d+/]{7})/.exec(text) ?? [];
  return [
    ['text with a letter for each byte', codesOf(text.slice(0, HEADER_BYTES))],
    [
      'numbers in text or JSON',
      numbers
        .replace(/"\d+":/g, '')
        .split(',')
        .map(Number),
    ],
    ['hexadecimal text', (hex.match(/../g) ?? []).map((pair) => parseInt(pair, 16))],
    ['base64 text', codesOf(atob(base64))],
  ];
}
