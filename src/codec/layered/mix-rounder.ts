import {
  type Clip,
  CLIP_LIMITS,
  ENTRY_LENGTH,
  FADE,
  keyOf,
  type Mix,
  type MixEntry,
  NORMAL,
  ONCE,
  PING_PONG,
  placeAmongKeys,
  SHARE,
  SPEED,
  TIME,
} from '../../clip/index.js';
import {
  CLOCK,
  COUNT,
  ENTRIES,
  entriesEnd,
  findEntry,
  type FrameMix,
  LARGEST,
  LARGEST_RATE,
  PACE,
  STRIDE,
  TICKS,
  timeAfter,
  UNIT,
  weightAfter,
  wrapClock,
} from './mix-layout.js';

/** A time that is this far from where its speed would have taken it has jumped. */
const JUMP_TICKS = 7200;
/** A time that has counted this many ticks of whole loops starts again, to keep keyframes short. */
const MOST_LOOPED_TICKS = 0x100_0000;
/** Per metre of `maxError`: how far a time and a weight may be off for the sake of being what receivers will guess. */
const [TIME_SLACK, WEIGHT_SLACK] = [1600, 2000];
/** A game that sets a paused clip's time itself may move it on at up to this speed. */
const FASTEST_SCRUB = 3;
const RUNS = 8;

/** Turns what a mixer plays into a frame's mix, as like the last frame's as it can be. */
export class MixRounder {
  /** The clips that it has put in a mix, by index. */
  readonly clips: (Clip | undefined)[] = [];
  readonly #timeSlack: number;
  readonly #weightSlack: number;
  #runs = 0;
  /** The clock's step into the last frame that was sent, and into the last one rounded. */
  #sentTicks = 0;
  #ticks = 0;

  constructor(maxErrorMetres: number) {
    this.#timeSlack = TIME_SLACK * maxErrorMetres;
    this.#weightSlack = WEIGHT_SLACK * maxErrorMetres;
  }

  /** Fills `out`, but for its free bones. It is left empty when the base would be far from what the mixer gives. */
  round({ time, entries }: Mix, indexOf: (clip: Clip) => number, last: FrameMix, out: FrameMix): void {
    this.#roundClock(time * TICKS, last, out.fill(0));
    let isWhole = Number.isFinite(time);
    for (const entry of entries) {
      if (!(entry.weight * UNIT >= 1)) continue;
      const index = entry.clip ? indexOf(entry.clip) : -1;
      const isAdded = index >= 0 && index < CLIP_LIMITS.listClips && this.#add(entry, index, last, out);
      isWhole &&= isAdded || entry.blend !== NORMAL;
    }
    if (!isWhole || out[COUNT] === 0) out.fill(0);
  }

  /** Hears that the mix rounded last has been sent. */
  keep(): void {
    this.#sentTicks = this.#ticks;
  }

  #roundClock(exact: number, last: FrameMix, out: FrameMix): void {
    const clock = Math.round(exact);
    const stride = last[STRIDE]!;
    const step = wrapClock(clock - last[CLOCK]!);
    const ticks = last[COUNT] === 0 ? 0 : Math.abs(step + exact - clock - stride) < 1 ? stride : step;
    out[CLOCK] = wrapClock(last[COUNT] === 0 ? clock : last[CLOCK]! + ticks);
    out[PACE] = last[COUNT] === 0 ? UNIT : last[PACE]!;
    // A new stride takes two steps that agree, since a frame that came late says nothing about the next.
    const isNew = stride === 0 || 8 * Math.abs(ticks - this.#sentTicks) < Math.abs(ticks - stride);
    out[STRIDE] = isNew ? ticks : stride;
    this.#ticks = ticks;
  }

  #add(entry: MixEntry, index: number, last: FrameMix, out: FrameMix): boolean {
    const [speed, fade] = [Math.round(entry.speed * UNIT), Math.round(entry.fade * UNIT)];
    let [time, weight] = [entry.time * TICKS, entry.weight * UNIT];
    const isInRange =
      Math.max(Math.abs(speed), Math.abs(fade), weight) < LARGEST_RATE / 2 &&
      Math.abs(time) < LARGEST - 2 * MOST_LOOPED_TICKS;
    if (!isInRange || out[COUNT] === CLIP_LIMITS.mixEntries) return false;

    const period = entry.loop === ONCE ? 0 : (entry.loop === PING_PONG ? 2 : 1) * entry.clip!.duration * TICKS;
    const ticks = this.#ticks;
    let key = -1;
    let guessed: number | undefined;
    for (let run = 0; run < RUNS && key < 0; run++) {
      const candidate = keyOf(index, entry.blend, entry.loop, run);
      const known = findEntry(last, candidate);
      if (known < 0 || findEntry(out, candidate) >= 0) continue;
      const guess = timeAfter(last, known, speed, ticks);
      const looped = period > 0 ? period * Math.round((guess - time) / period) : 0;
      const speedChange = Math.abs(speed - last[known + SPEED]!) / UNIT;
      const doubt = Math.abs(ticks) * (speed === 0 ? Math.max(speedChange, FASTEST_SCRUB) : speedChange / 2);
      if (Math.abs(time + looped - guess) > JUMP_TICKS + doubt || Math.abs(looped) > MOST_LOOPED_TICKS) continue;
      key = candidate;
      time += looped;
      if (Math.abs(time - guess) <= this.#timeSlack) guessed = guess;
      const faded = weightAfter(last, known, fade, ticks);
      if (faded > 0 && Math.abs(weight - faded) <= this.#weightSlack && weight !== UNIT) weight = faded;
    }
    for (let tries = 0; tries < RUNS && key < 0; tries++) {
      const candidate = keyOf(index, entry.blend, entry.loop, this.#runs++);
      if (findEntry(last, candidate) < 0 && findEntry(out, candidate) < 0) key = candidate;
    }
    if (key < 0) return false;

    const at = entriesEnd(out);
    out[COUNT]!++;
    out[at] = key;
    out[at + TIME] = roundTime(entry, time, guessed);
    out[at + SPEED] = speed;
    out[at + SHARE] = Math.round(weight);
    out[at + FADE] = fade;
    this.clips[index] = entry.clip;
    return true;
  }
}

/** The guess if there is one, or else the nearest tick, unless that lies across a step key or the end of a loop. */
function roundTime({ clip, loop, time }: MixEntry, ticks: number, guess: number | undefined): number {
  const place = placeAmongKeys(clip!, loop, time);
  const nearest = Math.round(ticks);
  const isSameSide = (each: number): boolean => Math.abs(placeAmongKeys(clip!, loop, each / TICKS) - place) < 0.5;
  return [guess ?? nearest, nearest, nearest - 1, nearest + 1].find(isSameSide) ?? nearest;
}

/** Whether the second mix is just the first, played on. */
export function playsOn(last: FrameMix, mix: FrameMix): boolean {
  for (let at = ENTRIES; at < entriesEnd(mix); at += ENTRY_LENGTH) {
    const isSame = mix[at] === last[at] && mix[at + SPEED] === last[at + SPEED] && mix[at + SHARE] === last[at + SHARE];
    if (!isSame || mix[at + FADE] !== 0 || last[at + FADE] !== 0) return false;
  }
  return mix[COUNT] === last[COUNT];
}
