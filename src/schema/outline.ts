import { ByteReader, ByteWriter, crc32, deflate, encodeText, inflateExactly } from '../bits/index.js';
import type { Term } from './declaration.js';

/** A set of declarations as peers compare it. docs/formats/schema.md has the bytes. */
export interface Outlined {
  /** 32 bits that differ when anything that peers must share differs. */
  readonly hash: number;
  /** The set in at most `maxBytes` (16 or more). It lists every field if that fits, and otherwise only digests. */
  describe(maxBytes: number): Uint8Array;
  /** The first difference from a peer's `describe`, in words; undefined when there is none. Never throws. */
  explain(description: Uint8Array): string | undefined;
}

/** A declaration as a peer describes it. */
interface Outline {
  readonly name: string;
  readonly kind: string;
  readonly terms: readonly Term[];
}

export const MAX_DECLARATIONS = 1024;
const MAX_OUTLINE_BYTES = 65536;
const FORM = { outlines: 0, digests: 1 } as const;
const DIGEST_HEADER_BYTES = 7;
const UNEXPLAINED = "the peer's declarations differ from ours";

function writeOutlines(outlines: readonly Outline[]): Uint8Array {
  const out = new ByteWriter();
  for (const { name, kind, terms } of outlines) {
    out.text(name).text(kind).varint(terms.length);
    for (const [subject, value] of terms) out.text(subject).text(value);
  }
  return out.take();
}

function readOutlines(bytes: Uint8Array): Outline[] | undefined {
  const reader = new ByteReader(bytes);
  const outlines: Outline[] = [];
  while (reader.remaining > 0) {
    const outline = { name: reader.text(), kind: reader.text(), terms: [] as Term[] };
    for (let left = reader.varint(); left > 0 && !reader.failed; left--) {
      outline.terms.push([reader.text(), reader.text()]);
    }
    outlines.push(outline);
  }
  return reader.failed ? undefined : outlines;
}

const nameDigest = (outline: Outline): number => crc32(encodeText(outline.name)) & 0xffff;
const outlineDigest = (outline: Outline): number => crc32(writeOutlines([outline])) & 0xffff;

/** A peer's words end up in logs, so they are cut short and kept to one line. */
const printable = (text: string): string =>
  (text.length > 120 ? `${text.slice(0, 120)}…` : text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, '?');
const title = (outline: Outline): string => `${printable(outline.kind)} "${printable(outline.name)}"`;

/** Shows two values side by side. If they start alike for long, most of that is cut so that the difference shows. */
function contrast(ours: string, theirs: string): string {
  let shared = 0;
  while (shared < ours.length && ours[shared] === theirs[shared]) shared++;
  const show = (text: string): string => printable(shared > 80 ? `…${text.slice(shared - 40)}` : text);
  return `${show(ours)} here and ${show(theirs)} at the peer`;
}

function explainTerms(ours: readonly Term[], theirs: readonly Term[]): string | undefined {
  const theirValues = new Map(theirs);
  for (const [subject, value] of ours) {
    const theirValue = theirValues.get(subject);
    if (theirValue === undefined) return `${subject} is declared here but not by the peer`;
    if (theirValue !== value) return `${subject} is ${contrast(value, theirValue)}`;
  }
  const ourValues = new Map(ours);
  const extra = theirs.find(([subject]) => !ourValues.has(subject));
  if (extra) return `${printable(extra[0])} is declared by the peer but not here`;
  const moved = ours.find(([subject], i) => subject !== theirs[i]?.[0]);
  return moved && `${moved[0]} is in another place in the peer's order of fields`;
}

function explainOutlines(ours: readonly Outline[], theirs: readonly Outline[]): string | undefined {
  const unmatched = new Map(theirs.map((outline) => [outline.name, outline]));
  for (const outline of ours) {
    const other = unmatched.get(outline.name);
    if (!other) return `${title(outline)} is declared here but not by the peer`;
    if (other.kind !== outline.kind) return `${title(outline)} is declared by the peer as ${title(other)}`;
    const difference = explainTerms(outline.terms, other.terms);
    if (difference) return `${title(outline)}: ${difference}`;
    unmatched.delete(outline.name);
  }
  const [extra] = unmatched.values();
  return extra && `${title(extra)} is declared by the peer but not here`;
}

function explainDigests(ours: readonly Outline[], reader: ByteReader): string | undefined {
  const count = reader.u16();
  const theirs: (readonly [name: number, outline: number])[] = [];
  while (reader.remaining >= 4 && theirs.length < MAX_DECLARATIONS) theirs.push([reader.u16(), reader.u16()]);
  for (const [i, outline] of ours.entries()) {
    // The peer's list was cut short here, so nothing can be said of the rest.
    if (i >= theirs.length && theirs.length < count) break;
    const name = nameDigest(outline);
    const namesakes = theirs.filter(([other]) => other === name);
    if (namesakes.length === 0 && theirs.length < count) break;
    if (namesakes.length === 0) return `${title(outline)} is declared here but not by the peer`;
    const digest = outlineDigest(outline);
    if (!namesakes.some(([, other]) => other === digest))
      return `${title(outline)} is declared differently by the peer`;
  }
  return count === ours.length ? undefined : `the peer has ${count} declarations, and there are ${ours.length} here`;
}

/** Outlines declarations that are sorted by name. */
export function outlineAll(declarations: readonly Outline[]): Outlined {
  const outlines = writeOutlines(declarations);
  const hash = crc32(outlines);
  return {
    hash,
    describe(maxBytes) {
      if (outlines.length <= MAX_OUTLINE_BYTES) {
        const whole = new ByteWriter().u8(FORM.outlines).u32(hash).varint(outlines.length).bytes(deflate(outlines));
        if (whole.length <= maxBytes) return whole.take();
      }
      const out = new ByteWriter().u8(FORM.digests).u32(hash).u16(declarations.length);
      for (const declaration of declarations.slice(0, Math.max(0, (maxBytes - DIGEST_HEADER_BYTES) >> 2))) {
        out.u16(nameDigest(declaration)).u16(outlineDigest(declaration));
      }
      return out.take();
    },
    explain(description) {
      const reader = new ByteReader(description);
      const form = reader.u8();
      const theirHash = reader.u32();
      if (reader.failed) return UNEXPLAINED;
      if (theirHash === hash) return undefined;
      if (form === FORM.digests) return explainDigests(declarations, reader) ?? UNEXPLAINED;
      const size = reader.varint(MAX_OUTLINE_BYTES);
      const inflated = form === FORM.outlines ? inflateExactly(reader.bytes(reader.remaining), size) : undefined;
      const theirs = inflated && readOutlines(inflated);
      return (theirs && explainOutlines(declarations, theirs)) ?? UNEXPLAINED;
    },
  };
}
