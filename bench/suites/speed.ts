import { isDeepStrictEqual } from 'node:util';
import * as today from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { loadFixture, loadFixtures } from '../../fixtures/index.js';
import { importReleased, RELEASE } from '../../test/release/release.js';
import { measureAllocation, ROUNDS, UPDATES_PER_ROUND } from '../codec/allocation.js';
import { type ClipFigures, summarise } from '../codec/clip-table.js';
import { bonesOnly, loadCorpus } from '../codec/corpus.js';
import { TIMED_FRAMES, timedWork } from '../codec/stream-runs.js';
import { raceRivals } from '../rivals/race.js';
import type { Report, Suite, Target } from '../suite.js';
import { fastestMicroseconds } from '../timing.js';

const WARM_UP_ROUNDS = 12;
const TIMED_ROUNDS = 60;
const STEPS = ['encode', 'decode'] as const;
/** The smallest object takes 16 B, so this is less than one in every sixteen updates. */
const ALLOCATION_SLACK_BYTES = 1;

async function reportTimes(streams: readonly PoseClip[]): Promise<Report> {
  const clips = streams.length > 0 ? streams.map(bonesOnly) : loadFixtures();
  const released = (await importReleased('posewire/codec')) as typeof today;
  const works = clips.map((clip) => {
    const own = timedWork(clip, {});
    const theirs = timedWork({ ...clip, rig: released.decodeRig(today.encodeRig(clip.rig))! }, {}, released);
    if (!isDeepStrictEqual(own.packets, theirs.packets)) throw new Error(`${clip.name}: the release gives other bytes`);
    const turns: Record<string, () => void> = {};
    for (const step of STEPS) {
      turns[`${step} µs`] = own[step];
      turns[`release ${step} µs`] = theirs[step];
    }
    return { name: clip.name, count: own.count, turns };
  });
  for (const { turns } of works) fastestMicroseconds(turns, WARM_UP_ROUNDS);
  const timed: ClipFigures[] = works.map(({ name, count, turns }) => {
    const times = Object.entries(fastestMicroseconds(turns, TIMED_ROUNDS));
    return { name, figures: Object.fromEntries(times.map(([heading, time]) => [heading, time / count])) };
  });
  const means = summarise(timed);
  const rows = [...timed, { name: 'mean', figures: means }].map(({ name, figures }) => ({ clip: name, ...figures }));
  const note = `The predictive codec at 1 mm with ordered delivery, without scales or weights: the best of ${TIMED_ROUNDS} rounds over each clip's first ${TIMED_FRAMES} frames. The release, commit ${RELEASE}, takes turns with it on the same poses, and must give the same bytes.`;
  return {
    tables: [{ title: 'Time an update', rows, note }],
    targets: STEPS.map((step) => ({
      name: `${step}: speed beside the release`,
      unit: '×',
      measured: means[`release ${step} µs`]! / means[`${step} µs`]!,
      rule: '>=',
      limit: 1.3,
    })),
  };
}

function reportAllocation(): Report {
  const { encode, packetOnly, decode, resultOnly } = measureAllocation(loadFixture('leaps'), {});
  const rows = [
    { step: 'encode', returns: 'packet', 'allocated B': encode, 'control B': packetOnly },
    { step: 'decode', returns: 'result', 'allocated B': decode, 'control B': resultOnly },
  ];
  const note = `Growth of the heap and of array buffers over ${UPDATES_PER_ROUND} updates of the "leaps" fixture, starting from an empty young generation: the median of ${ROUNDS} rounds, after a warm-up. The predictive codec, with ordered delivery. The control makes only a Uint8Array of each packet's length, or a result object.`;
  const targets = rows.map((row): Target => ({
    name: `${row.step}: allocation beyond the returned ${row.returns}`,
    unit: 'B',
    measured: row['allocated B'] - row['control B'],
    rule: '<',
    limit: ALLOCATION_SLACK_BYTES,
  }));
  return { tables: [{ title: 'Allocation an update', rows, note }], targets };
}

export const suite: Suite = {
  about: 'The time and allocation of the predictive codec, and the time that its rivals take',
  async run(context) {
    const { streams } = await loadCorpus(context);
    context.progress('timing');
    const reports = [await reportTimes(streams), reportAllocation()];
    context.progress('timing the rivals');
    reports.push({ tables: [raceRivals(loadFixtures())], targets: [] });
    return { tables: reports.flatMap(({ tables }) => tables), targets: reports.flatMap(({ targets }) => targets) };
  },
};
