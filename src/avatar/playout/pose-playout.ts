import { type ClipList, evaluateSpan, LayeredPose } from '../../clip/index.js';
import { JitterBuffer, type PlayoutClock, runOnTime, type Span, STALL_MS } from '../../playout/index.js';
import type { Pose, Rig } from '../../pose/index.js';
import { PoseCorrection } from './pose-correction.js';
import type { Parent, Sample } from '../room.js';

/** A correction takes as long as the gap that caused it, within these bounds. */
const MIN_CORRECTION_MS = 100;
const MAX_CORRECTION_MS = 250;
/** Steering changes the speed of playout by less than this share, so a greater change is a skip. */
const SKIP_SHARE = 0.15;

/** A decoded pose and its place on the timeline. These are pooled. */
export interface TimedPose {
  readonly layers: LayeredPose;
  timeMs: number;
  still: boolean;
  /** The teleport count. */
  cut: number;
  parent: Parent;
}

/** The poses that a buffer must be able to hold: the longest adaptive delay, or a fixed one, and a stall's worth. */
export function bufferCapacity(intervalMs: number, fixedDelayMs = 0): number {
  return Math.ceil((Math.max(STALL_MS, fixedDelayMs) + STALL_MS) / intervalMs) + 4;
}

/** Two whole poses, for a moment between them. */
interface Blend {
  from: Pose;
  to: Pose;
}

/** One stream's poses on their way to the screen: buffered, sampled, and blended back after a gap. */
export class PosePlayout {
  readonly rig: Rig;
  readonly clips: ClipList;
  readonly buffer: JitterBuffer<TimedPose>;
  readonly #intervalMs: number;
  readonly #spares: TimedPose[] = [];
  readonly #sample: { -readonly [Key in keyof Sample]: Sample[Key] };
  readonly #blend: Blend;
  /** The two poses that the clips last gave. While a clip has not come, the limbs stay as they are in these. */
  #evaluated: readonly [Pose, Pose] | undefined;
  /** Made at the first gap, so that a clean link never pays for it. */
  #correction: PoseCorrection | undefined;
  /** Above zero when the pose on screen has been remembered and its correction is yet to start. */
  #correctionMs = 0;
  #shownAtMs = -Infinity;
  #shownCut = -1;

  constructor(rig: Rig, clips: ClipList, clock: PlayoutClock) {
    this.rig = rig;
    this.clips = clips;
    this.#intervalMs = clock.intervalMs;
    this.buffer = new JitterBuffer(clock, { onDrop: (timed) => this.#spares.push(timed) });
    this.setDelay(undefined);
    const [from, to] = [rig.rest, rig.rest];
    this.#blend = { from, to };
    this.#sample = { from, to, amount: 0, fromParent: null, toParent: null, timeMs: 0, jumped: true, starved: false };
  }

  setDelay(delayMs: number | undefined): void {
    this.buffer.fixedDelayMs = delayMs;
    this.buffer.capacity = bufferCapacity(this.#intervalMs, delayMs);
  }

  /** Something to decode into. Hand it to `insert`. */
  borrow(): TimedPose {
    const spare = this.#spares.pop();
    return spare ?? { layers: new LayeredPose(this.rig), timeMs: 0, still: false, cut: 0, parent: null };
  }

  insert(timed: TimedPose, nowMs: number): void {
    if (this.buffer.alters(timed.timeMs, this.#sample.timeMs)) this.#rememberShown(nowMs);
    this.buffer.insert(timed, nowMs);
  }

  /** Whether the clips are here for the moment to show at `nowMs`, and for the newest pose. */
  hasClipsAt(nowMs: number): boolean {
    const { buffer, clips } = this;
    if (clips.length === 0) return true;
    const { from, to } = buffer.sample(nowMs)!;
    return ![from, to, buffer.newest!].some(({ layers }) => layers.lacks(clips));
  }

  /** What to show at `nowMs`. A pose must have been inserted. */
  sample(nowMs: number): Sample {
    const sample = this.#sample;
    const timeMs = this.buffer.timeAt(nowMs);
    const elapsedMs = nowMs - this.#shownAtMs;
    const skipped = Math.abs(timeMs - sample.timeMs - elapsedMs) > 1 + SKIP_SHARE * elapsedMs;
    if (skipped) this.#rememberShown(nowMs);
    if (this.#correctionMs > 0) this.#startCorrection(skipped ? timeMs - elapsedMs : sample.timeMs);

    const span = this.buffer.seek(timeMs)!;
    const correction = this.#correction;
    if (correction && !this.#continuesShown(span)) correction.cancel();
    const share = correction ? correction.shareAt(nowMs) : 0;
    // Two poses in different spaces give no velocity.
    const from = span.amount > 1 && span.from.parent !== span.to.parent ? span.to : span.from;
    const blend = this.#resolve(from, span, timeMs);
    if (share > 0) correction!.apply(blend.from, blend.to, span.amount);
    sample.from = share > 0 ? correction!.live : blend.from;
    sample.to = share > 0 ? correction!.displaced : blend.to;
    sample.amount = share > 0 ? share : span.amount;
    sample.fromParent = from.parent;
    sample.toParent = span.to.parent;
    sample.timeMs = timeMs;
    sample.jumped = from.cut !== this.#shownCut;
    sample.starved = span.starved;
    this.#shownCut = from.cut;
    this.#shownAtMs = nowMs;
    return sample;
  }

  /** The two whole poses to blend for the moment `timeMs`. Whatever a clip moves has the same value in both. */
  #resolve(from: TimedPose, { to, amount }: Span<TimedPose>, timeMs: number): Blend {
    const { rig } = this;
    const blend = this.#blend;
    if (from.layers.count + to.layers.count === 0) {
      blend.from = from.layers.pose;
      blend.to = to.layers.pose;
      return blend;
    }
    const runOnMs = runOnTime(from, to, timeMs, this.#intervalMs);
    const [start, end] = (this.#evaluated ??= [rig.rest.slice(), rig.rest.slice()]);
    // If the last sample had no clips, its limbs are the ones to keep while a clip is lacking.
    if (blend.from !== start) start.set(blend.to);
    evaluateSpan(rig, this.clips, from.layers, to.layers, amount, runOnMs, start, end);
    blend.from = start;
    blend.to = end;
    return blend;
  }

  /** Whether `span` is in the same space as the last sample, with no teleport between. */
  #continuesShown({ from, to }: Span<TimedPose>): boolean {
    const { fromParent, toParent } = this.#sample;
    return from.cut === this.#shownCut && fromParent === toParent && from.parent === toParent && to.parent === toParent;
  }

  /** Notes the pose on screen before new data or a skip changes it, so that a correction can start from there. */
  #rememberShown(nowMs: number): void {
    if (this.#correctionMs > 0 || nowMs - this.#shownAtMs > MAX_CORRECTION_MS) return;
    const span = this.buffer.seek(this.#sample.timeMs)!;
    if (!this.#continuesShown(span)) return;
    this.#correction ??= new PoseCorrection(this.rig);
    const { from, to } = this.#resolve(span.from, span, this.#sample.timeMs);
    this.#correction.remember(from, to, span.amount, this.#shownAtMs);
    this.#correctionMs = Math.max(MIN_CORRECTION_MS, Math.min(this.#sample.timeMs - span.to.timeMs, MAX_CORRECTION_MS));
  }

  #startCorrection(shownMs: number): void {
    const span = this.buffer.seek(shownMs)!;
    const { from, to } = this.#resolve(span.from, span, shownMs);
    if (!this.#continuesShown(span)) this.#correction!.cancel();
    else this.#correction!.start(from, to, span.amount, this.#shownAtMs, this.#correctionMs);
    this.#correctionMs = 0;
  }
}
