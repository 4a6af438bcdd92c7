// A clip's bytes, as docs/formats/clips.md lays them out.
import { sha256 } from '@noble/hashes/sha2.js';
import { ByteReader, ByteWriter, deflate, inflateExactly } from '../bits/index.js';
import { RIG_LIMITS } from '../pose/index.js';
import { type Clip, LEAST_CLIP_HASH, TRACK_LENGTH, TURN, WEIGHT, widthOf } from './clip.js';
import { CLIP_LIMITS } from './limits.js';

const VERSION = 1;
const MAX_PLAIN_BYTES = 2_097_152;
const MAX_SECONDS = 3600;
const MAX_STEP_BITS = 30;
/** No value is more steps than this from zero. */
const MAX_STEPS = 0x7fff_ffff;
/** A track is coded as its one value, as differences, or as differences of differences. */
const [CONSTANT, FIRST_ORDER, SECOND_ORDER] = [0, 1, 2];

export interface TrackDefinition {
  readonly kind: number;
  /** The bone, or the weight. */
  readonly index: number;
  /** `widthOf(kind)` numbers for each key. */
  readonly values: ArrayLike<number>;
}

/** What `defineClip` takes. */
export interface ClipDefinition {
  readonly duration: number;
  readonly times: readonly number[];
  /** By kind: values are rounded to multiples of 2 to minus this power. A rotation's angle gets four times that step. */
  readonly stepBits: readonly number[];
  /** No two may drive the same thing. */
  readonly tracks: readonly TrackDefinition[];
}

/** Rounds and packs an animation. Undefined when it is not finite, or is past a limit. */
export function defineClip(definition: ClipDefinition): Clip | undefined {
  for (const steps = defineClipInSteps(definition); ;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** `defineClip`, for a caller that must not hold up a frame. Before each step it yields about how many values that takes. */
export function* defineClipInSteps({
  duration,
  times,
  stepBits,
  tracks,
}: ClipDefinition): Generator<number, Clip | undefined> {
  const out = new ByteWriter().f64(duration).varint(times.length).varint(tracks.length);
  const values = new ByteWriter();
  for (const bits of stepBits) out.u8(bits);
  for (const time of times) out.f32(time);
  let lastPlace = -1;
  for (const track of [...tracks].sort((a, b) => placeOf(a) - placeOf(b))) {
    yield track.values.length;
    const columns = roundTrack(track, times.length, 1 << stepBits[track.kind]!);
    if (!columns.every((column) => column.every((steps) => Math.abs(steps) <= MAX_STEPS))) return undefined;
    const order = bestOrder(columns);
    out.varint(placeOf(track) - lastPlace - 1).u8(order);
    lastPlace = placeOf(track);
    for (const column of columns) {
      for (let key = 0; key < (order === CONSTANT ? 1 : times.length); key++)
        values.zigzag(residual(column, key, order));
    }
  }
  const plain = out.bytes(values.view()).take();
  if (plain.length > MAX_PLAIN_BYTES) return undefined;
  yield plain.length;
  const bytes = new ByteWriter().u8(VERSION).varint(plain.length).blob(deflate(plain)).take();
  yield plain.length;
  return decodeClip(bytes);
}

/** The clip in `bytes`, which are copied, or undefined when they are not one. */
export function decodeClip(bytes: Uint8Array): Clip | undefined {
  const packed = new ByteReader(bytes);
  if (bytes.length > CLIP_LIMITS.bytes || packed.u8() !== VERSION) return undefined;
  const size = packed.varint(MAX_PLAIN_BYTES);
  const deflated = packed.blob();
  const plain = packed.finished && inflateExactly(deflated, size);
  if (!plain) return undefined;

  const reader = new ByteReader(plain);
  const duration = reader.f64();
  const keyCount = reader.varint(size / 4);
  const trackCount = reader.varint(4 * RIG_LIMITS.bones);
  const steps = Array.from({ length: 4 }, () => 1 / (1 << reader.varint(MAX_STEP_BITS)));
  const times = new Float32Array(keyCount).map(() => reader.f32());
  const areTimesSound = times.every((time, key) => time >= (times[key - 1] ?? 0) && time <= MAX_SECONDS);
  if (!(duration >= 0 && duration <= MAX_SECONDS) || keyCount === 0 || !areTimesSound) return undefined;

  const { tracks, orders, valueCount } = readTracks(reader, trackCount, keyCount);
  const memoryBytes = bytes.length + times.byteLength + tracks.byteLength + 4 * valueCount;
  // Every value but a rotation's fourth takes a byte, so a small clip cannot ask for much memory and then end.
  if (reader.failed || memoryBytes > CLIP_LIMITS.memoryBytes || valueCount > 2 * reader.remaining) return undefined;
  const values = new Float32Array(valueCount);
  orders.forEach((order, i) => {
    const track = tracks.subarray(TRACK_LENGTH * i);
    readValues(reader, track, order, order === CONSTANT ? 1 : keyCount, steps[track[0]!]!, values);
  });
  if (!reader.finished) return undefined;
  const digest = sha256(bytes).subarray(0, 6);
  const hash = LEAST_CLIP_HASH + digest.reduce((sum, byte) => 256 * sum + byte, 0);
  return Object.freeze({ bytes: new Uint8Array(bytes), hash, duration, memoryBytes, times, tracks, values });
}

function placeOf({ kind, index }: TrackDefinition): number {
  return RIG_LIMITS.bones * kind + index;
}

/** A column of whole steps for each component. A rotation has three: (x, y, z) / (1 + w), with w not negative. */
function roundTrack({ kind, values }: TrackDefinition, keyCount: number, perUnit: number): number[][] {
  const width = widthOf(kind);
  const columns: number[][] = kind === WEIGHT ? [[]] : [[], [], []];
  for (let at = 0; at < width * keyCount; at += width) {
    let divisor = 1;
    if (kind === TURN) {
      const [x, y, z, w] = [values[at]!, values[at + 1]!, values[at + 2]!, values[at + 3]!];
      divisor = w + (w < 0 ? -1 : 1) * Math.sqrt(x * x + y * y + z * z + w * w);
    }
    for (let axis = 0; axis < columns.length; axis++) {
      columns[axis]!.push(Math.round((values[at + axis]! / divisor) * perUnit));
    }
  }
  return columns;
}

function residual(column: readonly number[], key: number, order: number): number {
  const last = column[key - 1] ?? 0;
  return column[key]! - last - (order === SECOND_ORDER && key > 1 ? last - column[key - 2]! : 0);
}

/** Exporters leave noise in tracks that are meant to be constant, so one that stays within a step counts as such. */
function bestOrder(columns: readonly number[][]): number {
  if (columns.every((column) => column.every((steps) => Math.abs(steps - column[0]!) <= 1))) return CONSTANT;
  let saved = 0;
  for (const column of columns) {
    for (let key = 2; key < column.length; key++) {
      saved += Math.clz32(Math.abs(residual(column, key, SECOND_ORDER)));
      saved -= Math.clz32(Math.abs(residual(column, key, FIRST_ORDER)));
    }
  }
  return saved > 0 ? SECOND_ORDER : FIRST_ORDER;
}

function readTracks(
  reader: ByteReader,
  trackCount: number,
  keyCount: number,
): { tracks: Int32Array; orders: number[]; valueCount: number } {
  const tracks = new Int32Array(TRACK_LENGTH * trackCount);
  const orders: number[] = [];
  let [place, constantWidth, rowWidth] = [-1, 0, 0];
  for (let at = 0; at < tracks.length; at += TRACK_LENGTH) {
    place += 1 + reader.varint(4 * RIG_LIMITS.bones - 2 - place);
    const kind = Math.floor(place / RIG_LIMITS.bones);
    const order = reader.varint(SECOND_ORDER);
    tracks.set([kind, place % RIG_LIMITS.bones, order === CONSTANT ? constantWidth : rowWidth], at);
    if (order === CONSTANT) constantWidth += widthOf(kind);
    else rowWidth += widthOf(kind);
    orders.push(order);
  }
  orders.forEach((order, i) => {
    if (order === CONSTANT) return;
    tracks[TRACK_LENGTH * i + 2]! += constantWidth;
    tracks[TRACK_LENGTH * i + 3] = rowWidth;
  });
  return { tracks, orders, valueCount: constantWidth + keyCount * rowWidth };
}

function readValues(
  reader: ByteReader,
  track: Int32Array,
  order: number,
  keyCount: number,
  step: number,
  values: Float32Array,
): void {
  const [kind, , first, stride] = track;
  for (let axis = 0; axis < (kind === WEIGHT ? 1 : 3); axis++) {
    for (let key = 0, steps = 0, change = 0; key < keyCount; key++) {
      change = reader.zigzag() + (order === SECOND_ORDER && key > 1 ? change : 0);
      steps += change;
      if (Math.abs(steps) > MAX_STEPS) reader.fail();
      values[first! + key * stride! + axis] = steps * step;
    }
  }
  for (let key = 0, at = first!; kind === TURN && key < keyCount; key++, at += stride!) {
    const square = values[at]! * values[at]! + values[at + 1]! * values[at + 1]! + values[at + 2]! * values[at + 2]!;
    for (let k = at; k < at + 3; k++) values[k] = (2 * values[k]!) / (1 + square);
    values[at + 3] = (1 - square) / (1 + square);
  }
}
