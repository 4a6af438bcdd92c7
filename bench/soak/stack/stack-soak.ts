import { BroadcastCrowd } from './broadcast-crowd.js';
import type { Crowd, Mishap } from './crowd.js';
import { Dice } from './dice.js';
import { Findings } from './findings.js';
import { HostedCrowd, type HostedCrowdOptions } from './hosted-crowd.js';
import type { Performer } from './performer.js';
import { DEPARTURE_MS } from './screen-audit.js';

export interface StackSoakOptions extends HostedCrowdOptions {
  readonly seed: number;
  /** Each round is play for `roundSeconds`, then a rest, and then all but the residents leave. */
  readonly rounds: number;
  readonly roundSeconds: number;
  /** The mean time between one player's mishaps. */
  readonly mishapSeconds: number;
  /** Called after each round, with only the residents left, and they in the same state every time. */
  afterRound?(round: number): Promise<void>;
}

const STEP_MS = 20;
/** Long enough for the last crash to be noticed, the last message to count as lost, and the audit to let go of leavers. */
const REST_SECONDS = DEPARTURE_MS / 1000 + 2;
/** Enough to fill the histories of a stream. */
const DRILL_POSES = 300;
/** Long enough for a new rig to reach everybody. */
const RIG_SWAP_SECONDS = 10;
const COUNTERS = { leave: 'leaves', crash: 'crashes', drop: 'reconnections' } as const;
const MISHAPS = Object.keys(COUNTERS) as Mishap[];

const seatsOf = ({ seats }: Crowd): number[] => Array.from({ length: seats }, (_, seat) => seat);
const performersOf = (crowd: Crowd): Performer[] => seatsOf(crowd).flatMap((seat) => crowd.performerAt(seat) ?? []);

/** Runs a hosted room on two nodes, and a broadcast room beside it, on bad networks and a virtual clock. */
export async function soakStack(options: StackSoakOptions): Promise<Findings> {
  const findings = new Findings();
  const dice = new Dice(options.seed);
  const crowds: Crowd[] = [new HostedCrowd(findings, dice, options), new BroadcastCrowd(findings, dice, options.rate)];

  function befall(crowd: Crowd, seat: number, mishap: Mishap): void {
    crowd.befall(seat, mishap);
    findings.counts[COUNTERS[mishap]]++;
  }

  function play(crowd: Crowd): void {
    for (const seat of seatsOf(crowd)) {
      const performer = crowd.performerAt(seat);
      if (!performer) {
        crowd.join(seat);
        findings.counts.joins++;
      } else if (seat >= crowd.residents && dice.onceIn(options.mishapSeconds)) befall(crowd, seat, dice.pick(MISHAPS));
      else performer.improvise();
    }
  }

  async function run(seconds: number, phase: 'play' | 'drill' | 'rest'): Promise<void> {
    const playing = phase === 'play';
    for (const performer of crowds.flatMap(performersOf)) performer.resting = phase === 'rest';
    for (let second = 0; second < seconds; second++) {
      if (playing) crowds.forEach(play);
      for (const crowd of crowds) crowd.check(playing);
      for (let step = 0; step < 1000 / STEP_MS; step++) {
        findings.nowMs += STEP_MS;
        for (const crowd of crowds) crowd.update();
      }
      // Lets the promises of calls and assets settle.
      await new Promise(setImmediate);
    }
    if (phase === 'rest') for (const crowd of crowds) crowd.checkRest();
  }

  /**
   * The residents' histories and codecs differ by megabytes with the rigs, rates and bounds last seen. So all take their
   * other rig, which frees the codecs that leavers used on the first, and then refill their histories with one clip.
   */
  async function drill(): Promise<void> {
    for (const rig of ['other', 'first'] as const) {
      for (const performer of crowds.flatMap(performersOf)) performer.startDrill(rig);
      await run(rig === 'other' ? RIG_SWAP_SECONDS : DRILL_POSES / options.rate, 'drill');
    }
  }

  for (let round = 0; round < options.rounds; round++) {
    await run(options.roundSeconds, 'play');
    await run(REST_SECONDS, 'rest');
    // A full room's buffers come and go by megabytes, which would hide a leak.
    for (const crowd of crowds) {
      for (const seat of seatsOf(crowd).slice(crowd.residents))
        if (crowd.performerAt(seat)) befall(crowd, seat, 'leave');
    }
    if (options.afterRound) await drill();
    await run(REST_SECONDS, 'rest');
    for (const { log } of crowds.flatMap(performersOf)) log.forgetPast();
    await options.afterRound?.(round);
  }
  return findings;
}
