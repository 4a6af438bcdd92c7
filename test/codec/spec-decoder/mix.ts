// docs/formats/clips.md, "Reading a body"
import { times } from './bytes.js';
import type { Header } from './header.js';
import type { RangeDecoder } from './range-decoder.js';
import { demand } from './refusal.js';

export interface Entry {
  key: number;
  time: number;
  speed: number;
  weight: number;
  fade: number;
}

export interface Mix {
  entries: Entry[];
  clock: number;
  stride: number;
  pace: number;
  free: number[];
}

const EMPTY: Mix = { entries: [], clock: 0, stride: 0, pace: 0, free: [] };

export const wrap = (value: number) => Number(BigInt.asIntN(24, BigInt(value)));
const held = (value: number, least: number, most: number) => Math.max(least, Math.min(value, most));
const isRate = (value: number) => Math.abs(value) <= 2 ** 24;

export function number(decoder: RangeDecoder, chance: number, firstWidth: number, guess: number): number {
  if (!decoder.flag(chance)) return guess;
  const sign = decoder.flag(2048) ? -1 : 1;
  let [least, width] = [1, firstWidth];
  while (width < 31 && decoder.flag(2048)) least += 2 ** width++;
  return guess + sign * (least + decoder.raw(width));
}

function readKeys(decoder: RangeDecoder, A: Mix): number[] {
  const known = A.entries.map(({ key }) => key);
  if (!decoder.flag(4000)) return known;
  const count = decoder.raw(4);
  demand(count <= 12);
  const keys = times(count, () => known.find(() => decoder.flag(2048)) ?? decoder.raw(13));
  demand(new Set(keys).size === count && keys.every((key) => (key >> 6) % 4 < 3 && (key >> 8) % 4 < 3));
  return keys;
}

function readFree(decoder: RangeDecoder, boneCount: number, A: Mix): number[] {
  if (!decoder.flag(4064)) return A.free;
  let flag = 0;
  return times(boneCount, (bone) => (A.free[bone] ?? 0) ^ (flag = decoder.flag(flag ? 1024 : 3840)));
}

function readClock(decoder: RangeDecoder, { age, gap }: Header, A: Mix, B: Mix) {
  let [clock, step, usual] = [0, 0, 16_384];
  if (A.entries.length === 0) clock = wrap(decoder.raw(24));
  else {
    const chance = B.entries.length === 0 ? 2048 : wrap(A.clock - B.clock - gap * A.stride) === 0 ? 4000 : 512;
    clock = wrap(number(decoder, chance, 6, A.clock + age * A.stride));
    [step, usual] = [Math.round(wrap(clock - A.clock) / age), A.pace];
  }
  if (!decoder.flag(4000)) return { clock, stride: A.stride, pace: usual };
  return { clock, stride: number(decoder, 2048, 10, step), pace: number(decoder, 3328, 8, usual) };
}

function readNewEntry(decoder: RangeDecoder) {
  const [speed, fade] = [number(decoder, 2048, 12, 16_384), number(decoder, 2048, 15, 0)];
  return { speed, fade, time: number(decoder, 512, 14, 0), weight: number(decoder, 2048, 13, 16_384) };
}

function readKnownEntry(decoder: RangeDecoder, { age, gap }: Header, ticks: number, a: Entry, b?: Entry) {
  const trend = (x: keyof Entry) => (b ? held(Math.round(((a[x] - b[x]) * age) / gap), -(2 ** 24), 2 ** 24) : 0);
  const warp = trend('speed');
  const speed = warp === 0 ? number(decoder, 4000, 7, a.speed) : number(decoder, 2048, 3, a.speed + warp);
  const fade = decoder.flag(a.fade === 0 ? 4000 : 3328) ? number(decoder, 2048, 15, 0) : a.fade;

  const scrub = speed === 0 && a.speed === 0 && b?.speed === 0 ? trend('time') : 0;
  const timeGuess = held(a.time + Math.round(((a.speed + speed) * ticks) / 32_768), -(2 ** 28), 2 ** 28);
  const timeChance = scrub !== 0 || speed !== a.speed ? 1024 : speed % 16_384 === 0 ? 4000 : 3328;
  const time = number(decoder, timeChance, 2, timeGuess + scrub);

  const drift = fade === 0 && a.fade === 0 && b?.fade === 0 ? trend('weight') : 0;
  const guess = held(a.weight + Math.round(((a.fade || fade) * ticks) / 72_000), 0, Math.max(a.weight, 16_384));
  const chance = drift !== 0 ? 512 : fade === 0 && a.fade === 0 ? 4000 : 3328;
  return { speed, fade, time, weight: number(decoder, chance, 4, guess + drift) };
}

/** `A` and `B` are the mixes of the two newest references. */
export function readMix(decoder: RangeDecoder, boneCount: number, header: Header, A = EMPTY, B = EMPTY): Mix {
  const keys = readKeys(decoder, A);
  if (keys.length === 0) return EMPTY;
  const free = readFree(decoder, boneCount, A);
  const { clock, stride, pace } = readClock(decoder, header, A, B);
  demand(isRate(stride) && isRate(pace));
  const entries = keys.map((key) => {
    const [a, b] = [A, B].map((mix) => mix.entries.find((entry) => entry.key === key));
    const entry = a ? readKnownEntry(decoder, header, wrap(clock - A.clock), a, b) : readNewEntry(decoder);
    demand(
      Math.abs(entry.time) <= 2 ** 28 && entry.weight >= 1 && [entry.speed, entry.weight, entry.fade].every(isRate),
    );
    return { key, ...entry };
  });
  return { entries, clock, stride, pace, free };
}
