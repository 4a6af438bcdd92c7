import type { CodecName } from 'posewire/codec';
import { measureClip } from 'posewire/motion';
import type { PoseClip } from 'posewire/recording';
import { loadFixtures } from '../../fixtures/index.js';
import { clipRows, measureClips, summarise } from '../codec/clip-table.js';
import { FINGERS_NOTE, isReferenceCorpus, loadCorpus } from '../codec/corpus.js';
import { RECIPE_STEPS } from '../codec/recipe-steps.js';
import { relocate, TIMED_FRAMES, unchangedPoseBytes, worstErrorMm } from '../codec/stream-runs.js';
import { mean } from '../statistics.js';
import type { Report, Suite, SuiteContext, Target } from '../suite.js';

const CODECS: readonly CodecName[] = ['predictive', 'delta'];
const LOBBY_PLAYERS = 10;
const RATE_HZ = 30;
const BOUNDS_MM = [0.1, 1, 5, 50];
/** ±90° is where Euler angles lock, and 180° is where they wrap. */
const PLACES = [
  { degrees: 90, metres: 0 },
  { degrees: 180, metres: 100 },
  { degrees: 37, metres: 1000 },
  { degrees: -90, metres: 1000 },
];

const METHOD = `Default settings at 30 Hz, every header byte counted; predictive is bound to 1 mm. "acked" has acknowledgements four ticks old, and "lossy" has none. Error is the furthest that any point within a bone's radius (3 cm by default) lands from its place in the world, over every bone of every frame. Times are the best of 7 rounds of up to ${TIMED_FRAMES} frames. The mean counts every clip the same, and its "max mm" is the largest. ${FINGERS_NOTE}`;
const STUDY_DIFFERENCES =
  'The study that set the targets read the same files, with these differences: it shrank the robot to 0.38, a unit that the file does not give, and it dropped 0.1 s from the start of each CMU capture, where only a T-pose frame is dropped here.';

const atMost = (name: string, measured: number | undefined, limit: number, unit: string): Target => ({
  name,
  unit,
  measured,
  rule: '<=',
  limit,
});

function reportFixtures(fixtures: readonly PoseClip[]): Report {
  const measured = CODECS.map((codec) => measureClips(fixtures, codec));
  const [predictive, delta] = measured.map(summarise);
  const notes = [
    `${METHOD} The finger motion in "fingers" is generated. The tables were trained on no fixture, nor on the capture behind "climb" and "leaps".`,
    'Measured as above.',
  ];
  return {
    tables: CODECS.map((codec, at) => ({
      title: `Fixtures: ${codec}`,
      rows: clipRows(measured[at]!, codec),
      note: notes[at]!,
    })),
    targets: [
      atMost('delta: mean of the fixtures', delta!['ordered B'], 665, 'B'),
      atMost('delta: largest error on the fixtures', delta!['max mm'], 3, 'mm'),
      atMost('predictive: mean of the fixtures', predictive!['ordered B'], 60, 'B'),
    ],
  };
}

async function reportCorpus(context: SuiteContext): Promise<Report & { streams: readonly PoseClip[] }> {
  const { streams, skipped } = await loadCorpus(context);
  const measured = CODECS.map((codec) => measureClips(streams, codec));
  const isReference = isReferenceCorpus(streams);
  const reference = isReference ? summarise(measured[0]!) : {};
  const note = [
    `Each file's clips go back to back as one stream, measured as the fixtures are. "(trained)" marks the files that the predictive codec's tables were trained on. ${FINGERS_NOTE}`,
    isReference ? STUDY_DIFFERENCES : 'This is not the reference corpus, so its targets are not measured.',
    ...skipped.map((why) => `Skipped ${why.replace(/\.$/, '')}.`),
  ].join(' ');
  const tables = CODECS.map((codec, at) => ({
    title: `Motion files: ${codec}`,
    rows: clipRows(measured[at]!, codec),
    note: at === 0 ? note : 'Measured as above.',
  }));
  return {
    streams,
    tables: streams.length > 0 ? tables : [],
    targets: [
      atMost('predictive: reference corpus, ordered', reference['ordered B'], 39, 'B'),
      atMost('predictive: reference corpus, acks four ticks old', reference['acked B'], 60, 'B'),
      atMost('predictive: reference corpus, lossy', reference['lossy B'], 80, 'B'),
    ],
  };
}

function reportRecipe(fixtures: readonly PoseClip[]): Report {
  const { byteLength: rawBytes } = fixtures[0]!.rig.rest;
  const rows = Object.entries(RECIPE_STEPS).map(([step, meanBytes]) => {
    const bytes = mean(fixtures.map(meanBytes));
    const lobby = (LOBBY_PLAYERS * RATE_HZ * bytes) / 1024;
    return { step, 'B an update': bytes, '% of raw': (100 * bytes) / rawBytes, 'ten-player lobby KB/s': lobby };
  });
  const note = `The mean of the fixtures. Only the two codecs have a header, and it is counted. The lobby is one player's download: ${LOBBY_PLAYERS} avatars × ${RATE_HZ} Hz × bytes an update ÷ 1,024, which makes the raw 590 KB/s. It leaves out the transport's headers; a player who is not sent their own avatar gets a tenth less.`;
  return { tables: [{ title: 'From JSON to the codecs, step by step', rows, note }], targets: [] };
}

function reportBounds(groups: Readonly<Record<string, readonly PoseClip[]>>): Report {
  const rows = Object.entries(groups).flatMap(([group, clips]) =>
    (clips.length > 0 ? BOUNDS_MM : []).map((boundMm) => {
      const runs = clips.map((clip) => measureClip(clip, { maxError: boundMm / 1000 }));
      return {
        clips: group,
        'maxError mm': boundMm,
        'B an update': mean(runs.map((run) => run.bytesPerUpdate)),
        'mean mm': mean(runs.map((run) => run.errorMm.mean)),
        'max mm': Math.max(...runs.map((run) => run.errorMm.max)),
      };
    }),
  );
  const worstShare = Math.max(...rows.map((row) => row['max mm'] / row['maxError mm']));
  return {
    tables: [{ title: 'Predictive: bytes at each bound', rows, note: 'Ordered delivery; the mean of the clips.' }],
    targets: [atMost('predictive: largest error, as a share of maxError', 100 * worstShare, 100, '%')],
  };
}

function reportUnchanged(fixtures: readonly PoseClip[]): Report {
  const rows = CODECS.map((codec) => {
    const runs = fixtures.map((clip) => unchangedPoseBytes(clip, { codec }));
    return { codec, 'largest B': Math.max(...runs.flat()), 'at rest B': Math.max(...runs.map((run) => run.at(-1)!)) };
  });
  const note =
    'Each fixture stops dead on its last pose, which is then encoded ten more times with ordered delivery and no keyframe. "At rest" is the tenth. encodeIfChanged sends nothing at all.';
  return {
    tables: [{ title: 'An unchanged pose', rows, note }],
    targets: [atMost('predictive: an unchanged pose', rows[0]!['largest B'], 5, 'B')],
  };
}

function reportPlaces(fixtures: readonly PoseClip[]): Report {
  const rows = PLACES.map(({ degrees, metres }) => {
    const moved = fixtures.map((clip) => relocate(clip, (degrees * Math.PI) / 180, metres));
    return { 'turned by °': degrees, 'metres out': metres, 'max mm': worstErrorMm(moved, { codec: 'delta' }) };
  });
  const worstMm = Math.max(...rows.map((row) => row['max mm']));
  const note = 'The largest error over all the fixtures, each turned about the vertical and moved from the origin.';
  return {
    tables: [{ title: 'Delta: error by heading and distance', rows, note }],
    targets: [atMost('delta: largest error, turned and out to 1 km', worstMm, 3, 'mm')],
  };
}

export const suite: Suite = {
  about: 'Bytes, error and time of both codecs',
  async run(context) {
    const fixtures = loadFixtures();
    context.progress('fixtures');
    const onFixtures = reportFixtures(fixtures);
    const onCorpus = await reportCorpus(context);
    context.progress('steps, bounds and headings');
    const reports = [
      onFixtures,
      onCorpus,
      reportRecipe(fixtures),
      reportBounds({ fixtures, 'motion files': onCorpus.streams }),
      reportUnchanged(fixtures),
      reportPlaces(fixtures),
    ];
    return { tables: reports.flatMap(({ tables }) => tables), targets: reports.flatMap(({ targets }) => targets) };
  },
};
