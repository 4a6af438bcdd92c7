import type { CodecName } from 'posewire/codec';
import { measureClip } from 'posewire/motion';
import type { PoseClip } from 'posewire/recording';
import { mean } from '../statistics.js';
import type { Table } from '../suite.js';
import { fastestMicroseconds } from '../timing.js';
import { wasTrainedOn } from './corpus.js';
import { meanPacketBytes, timedWork } from './stream-runs.js';

/** One clip's figures, or the summary of several, by column heading. */
export type Figures = Readonly<Record<string, number>>;

/** A clip's name and its figures. */
export interface ClipFigures {
  readonly name: string;
  readonly figures: Figures;
}

/** Measures each clip with a codec's default settings. */
export function measureClips(clips: readonly PoseClip[], codec: CodecName): ClipFigures[] {
  // Measuring all the sizes first warms the code up for the first clip's timing.
  const measurements = clips.map((clip) => measureClip(clip, { codec }));
  return clips.map((clip, index) => {
    const { bytesPerUpdate, shareOfRaw, errorMm } = measurements[index]!;
    const { count, encode, decode } = timedWork(clip, { codec });
    const times = fastestMicroseconds({ encode, decode }, 7);
    const figures = {
      bones: clip.rig.boneCount,
      frames: clip.frames.length,
      'ordered B': bytesPerUpdate,
      '% of raw': 100 * shareOfRaw,
      'acked B': meanPacketBytes(clip, { codec, delivery: 'acked' }, 4),
      'lossy B': meanPacketBytes(clip, { codec, delivery: 'lossy' }),
      'mean mm': errorMm.mean,
      'p99 mm': errorMm.p99,
      'max mm': errorMm.max,
      'encode µs': times.encode / count,
      'decode µs': times.decode / count,
    };
    return { name: clip.name, figures };
  });
}

/** The mean of each column, every clip counting the same, but the largest of the maximum errors. */
export function summarise(clips: readonly ClipFigures[]): Figures {
  const columns = Object.keys(clips[0]?.figures ?? {}).map((heading) => {
    const values = clips.map(({ figures }) => figures[heading]!);
    return [heading, heading === 'max mm' ? Math.max(...values) : mean(values)];
  });
  return Object.fromEntries(columns);
}

/** A row for each clip, then their mean. Where the tables were trained on some, the rest get a mean of their own. */
export function clipRows(clips: readonly ClipFigures[], codec: CodecName): Table['rows'] {
  const isTrained = ({ name }: ClipFigures): boolean => codec === 'predictive' && wasTrainedOn(name);
  const heldOut = clips.filter((clip) => !isTrained(clip));
  const rows = clips.map((clip) => ({ clip: clip.name + (isTrained(clip) ? ' (trained)' : ''), ...clip.figures }));
  rows.push({ clip: `mean of all ${clips.length}`, ...summarise(clips) });
  if (heldOut.length > 0 && heldOut.length < clips.length) {
    rows.push({ clip: `mean of the ${heldOut.length} held out`, ...summarise(heldOut) });
  }
  return rows;
}
