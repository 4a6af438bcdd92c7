// What an avatar's sender tells its receivers, whatever carries it. docs/formats/broadcast.md gives the layouts.

import { checkInteger, describe } from '../base/index.js';
import { ByteReader, ByteWriter, checkText } from '../bits/index.js';
import { CLIP_LIMITS, LEAST_CLIP_HASH } from '../clip/index.js';
import { TIME_BITS } from '../playout/index.js';
import { RIG_LIMITS } from '../pose/index.js';
import { type Claim, readClaim, writeClaim } from './claim.js';
import { ROOM_LIMITS } from './limits.js';
import type { Json, Meta, Parent } from './room.js';

/** What a pose takes beside its packet. */
export const POSE_HEADER_BYTES = 4;
const STILL_FLAG = 128;

/** A pose names the low bits of the revision that it belongs to. */
export const REVISION_MASK = 15;

/** All that a receiver must know about an avatar to make sense of its poses. */
export interface Description {
  /** Rises with every change but a longer list of clips. */
  readonly revision: number;
  /** Rises when the poses start afresh, with a new encoder. */
  readonly stream: number;
  readonly rigHash: number;
  readonly rate: number;
  readonly parent: Parent;
  readonly meta: Meta;
  /** Present when its poses are coded against clips: their hashes, which poses name by index. It only ever grows. */
  readonly clips?: readonly number[];
  /** Present when it stands for a prop. */
  readonly claim?: Claim;
}

/** The bits that say which extensions follow a description's meta. */
const HAS_CLIPS = 1;
const HAS_CLAIM = 2;

/** Whether the avatar uses anything that version 1 lacks. A carriage then keeps it from peers of that version. */
export function isExtended({ clips, claim }: Description): boolean {
  return clips !== undefined || claim !== undefined;
}

/** Whether `description` takes the place of `known`. A longer list of clips takes no new revision. */
export function isNewer(description: Description, known: Description): boolean {
  const revisions = description.revision - known.revision;
  return (revisions || (description.clips?.length ?? 0) - (known.clips?.length ?? 0)) > 0;
}

/** The hashes of all that an avatar needs from its room's library. */
export function hashesOf({ rigHash, clips = [] }: Description): number[] {
  return [rigHash, ...clips];
}

/** What goes with each pose on the wire. */
export interface PoseHeader {
  readonly wireTime: number;
  /** The pose has stopped changing, and only heartbeats follow until it moves. */
  readonly still: boolean;
  /** Teleports so far, modulo 8. Every pose has the count, so losing one hides no jump. */
  readonly teleports: number;
  /** The description's revision, under `REVISION_MASK`. */
  readonly revision: number;
}

/** One pose on the wire. */
export interface PoseMessage extends PoseHeader {
  /** The pose codec's packet. */
  readonly packet: Uint8Array;
}

/** Something that an avatar emitted. */
export interface AvatarEvent {
  readonly sequence: number;
  readonly wireTime: number;
  readonly name: string;
  readonly data: Json | undefined;
}

export function encodePoseMessage(message: PoseMessage): Uint8Array {
  const bytes = new Uint8Array(POSE_HEADER_BYTES + message.packet.length);
  writePoseMessage(bytes, 0, message, message.packet);
  return bytes;
}

/** Writes what `encodePoseMessage` gives at `bytes[at]`. */
export function writePoseMessage(bytes: Uint8Array, at: number, header: PoseHeader, packet: Uint8Array): void {
  const { wireTime, still, teleports, revision } = header;
  bytes[at] = (still ? STILL_FLAG : 0) | ((teleports & 7) << 4) | (revision & REVISION_MASK);
  bytes[at + 1] = wireTime;
  bytes[at + 2] = wireTime >> 8;
  bytes[at + 3] = wireTime >> 16;
  bytes.set(packet, at + POSE_HEADER_BYTES);
}

/** The pose from `start` to `end` of `bytes`. Its packet is a view. */
export function decodePoseMessage(bytes: Uint8Array, start = 0, end = bytes.length): PoseMessage | undefined {
  if (end - start <= POSE_HEADER_BYTES) return undefined;
  const flags = bytes[start]!;
  return {
    wireTime: bytes[start + 1]! | (bytes[start + 2]! << 8) | (bytes[start + 3]! << 16),
    still: flags >= STILL_FLAG,
    teleports: (flags >> 4) & 7,
    revision: flags & REVISION_MASK,
    packet: bytes.subarray(start + POSE_HEADER_BYTES, end),
  };
}

export function encodeDescription(description: Description): Uint8Array {
  const { revision, stream, rigHash, rate, parent, meta, clips, claim } = description;
  const out = new ByteWriter().varint(revision).varint(stream).u32(rigHash).f32(rate);
  if (parent === null) out.varint(0);
  else if ('anchor' in parent) out.varint(1).text(parent.anchor);
  else out.varint(2 + parent.bone).text(parent.avatar);
  out.text(JSON.stringify(meta));
  if (isExtended(description)) out.u8((clips ? HAS_CLIPS : 0) | (claim ? HAS_CLAIM : 0));
  if (clips) out.varint(clips.length);
  for (const hash of clips ?? []) out.varint(hash - LEAST_CLIP_HASH);
  if (claim) writeClaim(out, claim);
  return out.take();
}

export function decodeDescription(bytes: Uint8Array): Description | undefined {
  const reader = new ByteReader(bytes);
  const revision = reader.varint();
  const stream = reader.varint();
  const rigHash = reader.u32();
  const rate = reader.f32();
  const parentKind = reader.varint(1 + RIG_LIMITS.bones);
  let parent: Parent = null;
  if (parentKind > 0) {
    const id = reader.text(ROOM_LIMITS.parentBytes);
    parent = parentKind === 1 ? { anchor: id } : { avatar: id, bone: parentKind - 2 };
  }
  const meta = reader.json(ROOM_LIMITS.metaBytes);
  const extensions = reader.remaining > 0 ? readExtensions(reader) : {};
  if (!reader.finished || !isMeta(meta) || !(rate >= 1 && rate <= ROOM_LIMITS.rate)) return undefined;
  return { revision, stream, rigHash, rate, parent, meta, ...extensions };
}

function readExtensions(reader: ByteReader): Pick<Description, 'clips' | 'claim'> {
  const flags = reader.u8();
  if (flags === 0 || flags > (HAS_CLIPS | HAS_CLAIM)) reader.fail();
  const readClips = (length: number): number[] =>
    Array.from({ length }, () => LEAST_CLIP_HASH + reader.varint(LEAST_CLIP_HASH - 1));
  return {
    ...(flags & HAS_CLIPS && { clips: readClips(reader.varint(CLIP_LIMITS.listClips)) }),
    ...(flags & HAS_CLAIM && { claim: readClaim(reader) }),
  };
}

/** Throws on a name or data that is over its limit. */
export function encodeEvent({ sequence, wireTime, name, data }: AvatarEvent): Uint8Array {
  const out = new ByteWriter().varint(sequence).varint(wireTime);
  out.text(checkText('the event name', name, ROOM_LIMITS.eventNameBytes));
  return out.text(data === undefined ? '' : toJson('the event data', data, ROOM_LIMITS.eventBytes)).take();
}

export function decodeEvent(bytes: Uint8Array): AvatarEvent | undefined {
  const reader = new ByteReader(bytes);
  const sequence = reader.varint();
  const wireTime = reader.varint(2 ** TIME_BITS - 1);
  const name = reader.text(ROOM_LIMITS.eventNameBytes);
  const data = reader.json(ROOM_LIMITS.eventBytes);
  return reader.finished ? { sequence, wireTime, name, data } : undefined;
}

/** `meta` as receivers will see it. Throws unless it is an object whose JSON is within the limit. */
export function copyMeta(meta: Meta): Meta {
  const copy = JSON.parse(toJson('meta', meta, ROOM_LIMITS.metaBytes)) as Json;
  if (isMeta(copy)) return copy;
  throw new TypeError(`meta must be an object, got ${describe(meta)}`);
}

/** A checked copy of `parent`. */
export function copyParent(parent: Parent): Parent {
  if (parent === null) return null;
  if (typeof parent !== 'object') throw new TypeError(`parent must be an object or null, got ${describe(parent)}`);
  if ('anchor' in parent) return { anchor: checkText('the anchor id', parent.anchor, ROOM_LIMITS.parentBytes) };
  return {
    avatar: checkText('parent.avatar', parent.avatar, ROOM_LIMITS.parentBytes),
    bone: checkInteger('parent.bone', parent.bone, 0, RIG_LIMITS.bones - 1),
  };
}

export function isSameParent(a: Parent, b: Parent): boolean {
  type Either = Partial<{ anchor: string; avatar: string; bone: number }> | null;
  const [left, right]: Either[] = [a, b];
  if (!left || !right) return left === right;
  return left.anchor === right.anchor && left.avatar === right.avatar && left.bone === right.bone;
}

export function isSameMeta(a: Meta, b: Meta): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

function isMeta(value: Json | undefined): value is Meta {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function toJson(name: string, value: Json, maxBytes: number): string {
  let text: string | undefined;
  let cause: unknown;
  try {
    text = JSON.stringify(value);
  } catch (error) {
    cause = error;
  }
  if (text === undefined) throw new TypeError(`${name} must survive JSON, got ${describe(value)}`, { cause });
  return checkText(name, text, maxBytes);
}
