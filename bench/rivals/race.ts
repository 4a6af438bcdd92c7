// Times each method of the contest, with the settings that gave its fewest bytes.
import type { PoseClip } from 'posewire/recording';
import { timedWork } from '../codec/stream-runs.js';
import { mean } from '../statistics.js';
import type { Table } from '../suite.js';
import { fastestMicroseconds } from '../timing.js';
import { type Entry, holdContest } from './contest.js';

const BOUND_MM = 1;
const ROUNDS = 15;
const TIMES = ['encode µs', 'decode µs', 'packing alone µs', 'unpacking alone µs'] as const;

const NOTE = `The mean of the fixtures, within ${BOUND_MM} mm on an ordered link. Each method has the settings that the rivals suite finds for it, and that search is not timed. A time is the best of ${ROUNDS} rounds over a whole clip, with the methods taking turns. Encoding goes from a pose to bytes, and decoding from bytes to a pose. The rivals share one quantiser, and "alone" leaves it out. That quantiser and the bit packers are written here for clarity, and tuned ones would be faster. meshoptimizer and Colyseus are the real packages, and their times include copying a frame's integers in and out. meshoptimizer is WebAssembly and codes the whole clip at once, so it cannot stream.`;

/** What to time for one method on one clip. Each function handles the whole clip. */
type Work = Partial<Record<(typeof TIMES)[number], () => void>>;

function workOf(clip: PoseClip, entry: Entry): Work {
  if ('options' in entry) {
    const { encode, decode } = timedWork(clip, entry.options, undefined, Infinity);
    return { 'encode µs': encode, 'decode µs': decode };
  }
  const { lattice, coding } = entry;
  const packets = coding.encode();
  const shown = new Float32Array(clip.rig.poseLength);
  return {
    'encode µs'() {
      // The coding already holds the frames that this makes again.
      let frame: Int32Array = new Int32Array(shown.length);
      for (const pose of clip.frames) frame = lattice.quantize(pose, frame);
      coding.encode();
    },
    'decode µs'() {
      for (const frame of coding.decode(packets)) lattice.restore(frame, shown);
    },
    'packing alone µs': () => coding.encode(),
    'unpacking alone µs': () => coding.decode(packets),
  };
}

/** By method: its bytes and its times for an update. A method that cannot reach the error is left out. */
function raceOn(clip: PoseClip): Map<string, Record<string, number>> {
  const figures = new Map<string, Record<string, number>>();
  const turns: Record<string, () => void> = {};
  for (const [method, entry] of Object.entries(holdContest(clip, [BOUND_MM])[0]!)) {
    if (!entry) continue;
    figures.set(method, { B: entry.bytesPerUpdate });
    for (const [heading, work] of Object.entries(workOf(clip, entry))) turns[`${method}\n${heading}`] = work;
  }
  for (const [turn, microseconds] of Object.entries(fastestMicroseconds(turns, ROUNDS))) {
    const [method, heading] = turn.split('\n');
    figures.get(method!)![heading!] = microseconds / clip.frames.length;
  }
  return figures;
}

/** The bytes and times of every method that reaches the error on all the clips. */
export function raceRivals(clips: readonly PoseClip[]): Table {
  const races = clips.map(raceOn);
  const methods = [...races[0]!.keys()].filter((method) => races.every((race) => race.has(method)));
  const rows = methods.map((method) => {
    const cells = ['B', ...TIMES].map((heading) => {
      const values = races.flatMap((race) => race.get(method)![heading] ?? []);
      return [heading, values.length > 0 ? mean(values) : ''];
    });
    return { method, ...Object.fromEntries(cells) };
  });
  return { title: 'Bytes and time an update, at the same error', rows, note: NOTE };
}
