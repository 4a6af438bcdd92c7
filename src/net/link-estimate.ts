/** The floor of backing off. It leaves room for a few poses a second. */
const MIN_BYTES_PER_SECOND = 256;
/** After this many cuts that left the delay as it was, the queue is not ours: the route has become longer. */
const MAX_FUTILE_CUTS = 1;
/** The least share of the link's capacity that the rate is cut to. */
const DEEPEST_CUT = 0.25;
const PROBING_CUT = 0.8;
/** How far the rate may grow beyond what is being delivered. */
const HEADROOM = 3;
/** With that much to spare for this long, the link counts as unknown again. */
const FORGET_MS = 10_000;
/** A delay that holds less of this end's data than one packet is the link's own, unless it is long. */
const MIN_QUEUE_BYTES = 1200;
const LONG_DELAY_MS = 250;
/** A delay that changes by less than a frame between readings is level. */
const LEVEL_MS = 20;

/** How an estimate treats a queue that it has not yet measured. */
export interface Temper {
  /** The queueing delay that is put up with on a link with no jitter. */
  readonly toleratedMs: number;
  /** After a queue the rate creeps up by this share of itself a second, until the link proves wider than it was. */
  readonly creep: number;
}

/** Bulk data fills any queue, and must keep it short for the poses beside it. */
export const BULK: Temper = { toleratedMs: 25, creep: 0.12 };
/** Poses alone put up with more, since a slow page or a busy radio delays them as much with no queue at all. */
export const STREAM: Temper = { toleratedMs: 150, creep: 0.2 };

/** What the far end of a link has seen over a short while. */
export interface LinkReading {
  /** The least delay in that while, beyond the link's own. */
  readonly queuedMs: number;
  /** The same a little earlier, if that was not given as a reading. */
  readonly earlierMs?: number;
  /** How much of a delay jitter explains, and how much more the way in which the link makes up for loss. */
  readonly noiseMs: number;
  readonly retryMs: number;
  readonly deliveredPerSecond: number;
  readonly elapsedMs: number;
  /** When the first of the data was sent. */
  readonly sentAtMs: number;
  readonly temper: Temper;
}

/** A spell of too much queueing delay. */
interface Congestion {
  readonly rateBefore: number;
  /** Whether it began with no bulk data on the link. */
  readonly isOfStream: boolean;
  /** What the link is believed to carry, in bytes a second. */
  capacity: number;
  cutAtMs: number;
  queuedMs: number;
  futileCuts: number;
  /** A queue grows from one reading to the next. A delay that steps up and stays level is the route's. */
  shape: 'unknown' | 'level' | 'queue';
}

/** Whether a spell that `reading` has ended was the link's own trouble, and says nothing about what it carries. */
function wasPassing(spell: Congestion, { queuedMs, retryMs, elapsedMs, temper }: LinkReading): boolean {
  if (spell.shape === 'level') return true;
  // A stream shows only what it sent. Its delay may have been an outage or a frozen page, unless it was seen to build up.
  if (spell.shape === 'unknown' && spell.isOfStream) return true;
  // No cut drains a queue this fast. An ordered link's retries look the same, so there it proves nothing.
  const hasVanished = retryMs === 0 && spell.queuedMs - queuedMs > (1 - DEEPEST_CUT) * elapsedMs;
  return hasVanished && (temper === BULK || spell.shape === 'unknown');
}

/**
 * The one estimate of what a link carries, in both directions and both kinds of room. It goes by delay alone: while
 * data waits in a queue, what is delivered is all that the link can carry, and the rate drops below that until the
 * queue has drained. Loss plays no part, because on a radio link it says nothing about the rate.
 */
export class LinkEstimate {
  bytesPerSecond: number;
  readonly #limit: number;
  #congestion: Congestion | undefined;
  /** What the link carried in the last spell, and the queue that would have formed since, did it carry no more. */
  #capacity = Infinity;
  #missingQueueMs = 0;
  #spareMs = 0;

  constructor(limitBytesPerSecond: number) {
    this.#limit = this.bytesPerSecond = limitBytesPerSecond;
  }

  /** Whether the link has been found to carry less than the limit. */
  get isNarrow(): boolean {
    return this.bytesPerSecond < this.#limit;
  }

  /** Whether the last reading showed too much delay, so that the rate is held down until one shows less. */
  get isCongested(): boolean {
    return this.#congestion !== undefined;
  }

  /** Takes a reading. Returns true when its delay has proved to be the route's own, and is to be left out from now on. */
  take(reading: LinkReading, nowMs: number): boolean {
    const { queuedMs, noiseMs, retryMs, deliveredPerSecond, temper } = reading;
    const spell = this.#congestion;
    const excessMs = queuedMs - 2 * noiseMs - retryMs;
    if (excessMs > temper.toleratedMs) {
      const isOurs = queuedMs > LONG_DELAY_MS || (queuedMs * deliveredPerSecond) / 1000 >= MIN_QUEUE_BYTES;
      return (spell !== undefined || isOurs) && this.#slowDown(reading, nowMs);
    }
    if (spell && wasPassing(spell, reading)) this.#dismiss(spell);
    else if (spell) {
      // What has just been delivered may have come bunched, and bulk data would at once fill a link that is overrated.
      const provenPerSecond = (temper === BULK ? 0.5 : 1) * Math.min(spell.rateBefore, deliveredPerSecond);
      this.#capacity = Math.max(spell.capacity, provenPerSecond, 1);
      this.#setRate(0.9 * this.#capacity);
      this.#congestion = undefined;
      this.#missingQueueMs = this.#spareMs = 0;
    } else if (this.isNarrow && excessMs <= BULK.toleratedMs) this.#speedUp(reading);
    else this.#missingQueueMs = 0;
    return false;
  }

  /** Forgets all that it has found, which has proved to be somebody else's trouble. */
  reset(): void {
    this.#congestion = undefined;
    this.bytesPerSecond = this.#limit;
  }

  /** Undoes the cuts of a spell that was not of this end's making. */
  #dismiss(spell: Congestion): void {
    this.#setRate(spell.rateBefore);
    this.#congestion = undefined;
  }

  #slowDown(reading: LinkReading, nowMs: number): boolean {
    const { queuedMs, noiseMs, deliveredPerSecond, sentAtMs, elapsedMs, temper } = reading;
    const rate = this.bytesPerSecond;
    const lastMs = this.#congestion?.queuedMs ?? reading.earlierMs ?? NaN;
    const spell = (this.#congestion ??= {
      rateBefore: rate,
      isOfStream: temper !== BULK,
      capacity: 0,
      cutAtMs: nowMs,
      queuedMs,
      futileCuts: 0,
      shape: 'unknown',
    });
    const growthMs = queuedMs - lastMs || 0;
    const steadyMs = 3 + noiseMs / 2;
    const isDraining = growthMs < -steadyMs;
    // A short delay on a link that has never been narrow gets the benefit of the doubt.
    const isLevel =
      Math.abs(queuedMs - lastMs) <= LEVEL_MS || (Number.isNaN(lastMs) && !this.isNarrow && queuedMs <= LONG_DELAY_MS);
    const answersCut = growthMs < -LEVEL_MS && growthMs > -elapsedMs / 2 && sentAtMs > spell.cutAtMs;
    if (growthMs > LEVEL_MS + noiseMs / 2 || answersCut) spell.shape = 'queue';
    else if (isLevel && spell.shape === 'unknown' && temper !== BULK) spell.shape = 'level';
    spell.queuedMs = queuedMs;
    if (isDraining || sentAtMs <= spell.cutAtMs) {
      // The last cut is working, or has not been felt yet. Meanwhile the link is busy, and shows what it can carry.
      const measured = Math.min(spell.rateBefore, deliveredPerSecond);
      if (!isDraining || measured > spell.capacity) spell.capacity = (measured + (spell.capacity || measured)) / 2;
    } else if (growthMs > steadyMs || spell.futileCuts++ < MAX_FUTILE_CUTS) {
      spell.capacity = Math.min(temper === BULK ? rate : spell.capacity, deliveredPerSecond);
      spell.cutAtMs = nowMs;
    } else {
      this.#dismiss(spell);
      return true;
    }
    // Low enough to drain the queue in about a second, or just enough to find out whether a level delay is one.
    const share = spell.shape === 'level' ? PROBING_CUT : Math.max(DEEPEST_CUT, Math.min(0.9, 1 - queuedMs / 1000));
    this.#setRate(share * spell.capacity);
    return false;
  }

  #speedUp({ deliveredPerSecond, elapsedMs, temper }: LinkReading): void {
    const rate = this.bytesPerSecond;
    const most = HEADROOM * deliveredPerSecond;
    this.#missingQueueMs = Math.max(0, this.#missingQueueMs + (deliveredPerSecond / this.#capacity - 1) * elapsedMs);
    this.#spareMs = rate >= 0.9 * most ? this.#spareMs + elapsedMs : 0;
    const haste = 1 + Math.max(0, this.#missingQueueMs - 2 * temper.toleratedMs) / 40;
    const growth = Math.min(2, 1 + (temper.creep * haste * elapsedMs) / 1000);
    this.#setRate(this.#spareMs > FORGET_MS ? this.#limit : Math.min(growth * rate, Math.max(rate, most)));
  }

  #setRate(bytesPerSecond: number): void {
    this.bytesPerSecond = Math.max(MIN_BYTES_PER_SECOND, Math.min(this.#limit, bytesPerSecond));
  }
}
