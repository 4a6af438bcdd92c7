import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { PoseClip } from 'posewire/recording';
import { loadFixtures } from '../../fixtures/index.js';
import { bonesOnly, FINGERS_NOTE, loadCorpus } from '../codec/corpus.js';
import { drawChart, type Line } from '../rivals/chart.js';
import { holdContest, OFFLINE, PREDICTIVE, type Score, type Scores } from '../rivals/contest.js';
import { mean } from '../statistics.js';
import type { Suite, SuiteContext, Table } from '../suite.js';

const CHART = 'docs/images/bytes-against-error.svg';
const BOUNDS_MM = [0.1, 1, 5, 50];
const DEFAULT_BOUND_MM = 1;

const METHOD = `On each clip, predictive runs at its bound, and every other method gets the smallest settings found that keep within the maximum error measured for predictive there. Each one encodes and decodes, on an ordered link. The rivals are tuned to each clip in advance, and pay nothing to share the outcome: a step for each bone, the range of each component, which positions and rotations move at all, whether to flag changed bones, the Exp-Golomb orders and keyframe interval, and the layout of the schema or the vertex buffers. Predictive has no such help, and delta only has its grid chosen, with one keyframe. Headers are counted: a 2 B sequence number, or Colyseus's 1 B message code. meshoptimizer codes the whole clip at once, so it cannot stream. The Exp-Golomb, smallest-three and 48-bit rivals are written here; the other two are the real packages. ${FINGERS_NOTE}`;

/** A method's mean bytes and largest error over the clips, if it reached the error on all of them. */
function overall(clips: readonly Scores[], method: string): Score | undefined {
  const scores = clips.flatMap((clip) => clip[method] ?? []);
  if (scores.length < clips.length) return undefined;
  return {
    bytesPerUpdate: mean(scores.map((score) => score.bytesPerUpdate)),
    maxErrorMm: Math.max(...scores.map((score) => score.maxErrorMm)),
  };
}

function meanCell(clips: readonly Scores[], method: string): number | string {
  const failures = clips.filter((clip) => !clip[method]).length;
  return overall(clips, method)?.bytesPerUpdate ?? `cannot on ${failures} of ${clips.length}`;
}

/** For each bound, the scores on each clip. */
function scoreClips(clips: readonly PoseClip[], boundsMm: readonly number[], { progress }: SuiteContext): Scores[][] {
  const byClip = clips.map((clip) => {
    progress(clip.name);
    return holdContest(bonesOnly(clip), boundsMm);
  });
  return boundsMm.map((_, bound) => byClip.map((scores) => scores[bound]!));
}

function clipTable(title: string, clips: readonly PoseClip[], scores: readonly Scores[], note: string): Table {
  const methods = Object.keys(scores[0]!);
  const row = (clip: string, cell: (method: string) => number | string): Table['rows'][number] => ({
    clip,
    ...Object.fromEntries(methods.map((method) => [method, cell(method)])),
  });
  const ownBytes = overall(scores, PREDICTIVE)!.bytesPerUpdate;
  const rows = [
    ...clips.map(({ name }, at) => row(name, (method) => scores[at]![method]?.bytesPerUpdate ?? 'cannot reach')),
    row('mean', (method) => meanCell(scores, method)),
    row('× predictive', (method) => {
      const score = overall(scores, method);
      return score ? score.bytesPerUpdate / ownBytes : '';
    }),
    row('largest error, mm', (method) => overall(scores, method)?.maxErrorMm ?? ''),
  ];
  return { title: `${title}: bytes an update at the same error, within ${DEFAULT_BOUND_MM} mm`, rows, note };
}

function boundTable(byBound: readonly Scores[][]): Table {
  const rows = Object.keys(byBound[0]![0]!).map((method) => ({
    method,
    ...Object.fromEntries(BOUNDS_MM.map((boundMm, at) => [`${boundMm} mm`, meanCell(byBound[at]!, method)])),
  }));
  const note = `The mean of the fixtures, drawn in ${CHART}. "Cannot" counts the clips on which no setting of a method reaches the error.`;
  return { title: 'Fixtures: bytes an update at each error', rows, note };
}

function saveChart(byBound: readonly Scores[][], { progress }: SuiteContext): void {
  const styles: Record<string, Line['style']> = { [PREDICTIVE]: 'bold', [OFFLINE]: 'dashed' };
  const lines = Object.keys(byBound[0]![0]!).map((label) => ({
    label,
    style: styles[label] ?? 'plain',
    points: byBound.flatMap((clips, at) => {
      const score = overall(clips, label);
      return score ? [{ errorMm: BOUNDS_MM[at]!, bytes: score.bytesPerUpdate }] : [];
    }),
  }));
  const subtitle = `${byBound[0]!.length} clips of 72 bones at 30 Hz, headers counted. The rivals are tuned to each clip. Lower is better.`;
  const chart = drawChart(lines, subtitle);
  const path = new URL(`../../${CHART}`, import.meta.url);
  if (existsSync(path) && readFileSync(path, 'utf8') === chart) return;
  writeFileSync(path, chart);
  progress(`the figures changed, so ${CHART} was drawn again`);
}

export const suite: Suite = {
  about: 'Other ways to send a pose, on the same clips at the same measured error',
  async run(context) {
    const fixtures = loadFixtures();
    const byBound = scoreClips(fixtures, BOUNDS_MM, context);
    saveChart(byBound, context);
    const tables = [
      clipTable('Fixtures', fixtures, byBound[BOUNDS_MM.indexOf(DEFAULT_BOUND_MM)]!, METHOD),
      boundTable(byBound),
    ];
    const { streams } = await loadCorpus(context);
    if (streams.length > 0) {
      const [scores] = scoreClips(streams, [DEFAULT_BOUND_MM], context);
      const note = "Measured as the fixtures are, on each file's clips back to back, without scales or weights.";
      tables.push(clipTable('Motion files', streams, scores!, note));
    }
    return { tables, targets: [] };
  },
};
