import { createErrorMeter, type ErrorMeter, type Pose, type Rig } from 'posewire/codec';
import { percentile } from '../statistics.js';
import type { Outcome } from './scenario.js';
import { fingerprint, type Tape } from './tape.js';

/** Judges the poses that the checking bots receive, while `open`. */
export class Inspector {
  open = false;
  readonly #tapes: readonly Tape[];
  readonly #meter: ErrorMeter;
  readonly #source: Pose;
  readonly #delaysMs: number[] = [];
  /** How many poses each checker has had from each other bot. */
  readonly #counts: number[][];
  #unknown = 0;
  #maxErrorMetres = 0;

  constructor(rig: Rig, tapes: readonly Tape[], checkers: number) {
    this.#tapes = tapes;
    this.#meter = createErrorMeter(rig);
    this.#source = new Float32Array(rig.poseLength);
    this.#counts = Array.from({ length: checkers }, (_, own) =>
      tapes.map((_tape, bot) => (bot === own ? Infinity : 0)),
    );
  }

  /** A pose must be, bit for bit, what its sender's encoder promised. That also says which of them it is. */
  inspect(checker: number, sender: number, pose: Pose, arrivedMs: number): void {
    if (!this.open) return;
    const tape = this.#tapes[sender]!;
    const frame = tape.fingerprints.lastIndexOf(fingerprint(pose), tape.sentAtMs.length - 1);
    if (frame < 0) return void this.#unknown++;
    this.#maxErrorMetres = Math.max(this.#maxErrorMetres, this.#meter.measure(tape.source(frame, this.#source), pose));
    this.time(checker, sender, frame, arrivedMs);
  }

  time(checker: number, sender: number, frame: number, arrivedMs: number): void {
    if (!this.open) return;
    this.#delaysMs.push(arrivedMs - this.#tapes[sender]!.sentAtMs[frame]!);
    this.#counts[checker]![sender]!++;
  }

  findings(
    seconds: number,
  ): Required<Pick<Outcome, 'delayMs' | 'checked' | 'unknown' | 'maxErrorMetres' | 'slowestHz'>> {
    return {
      delayMs: { p50: percentile(this.#delaysMs, 0.5), p99: percentile(this.#delaysMs, 0.99) },
      checked: this.#delaysMs.length,
      unknown: this.#unknown,
      maxErrorMetres: this.#maxErrorMetres,
      slowestHz: Math.min(...this.#counts.flat()) / seconds,
    };
  }
}
