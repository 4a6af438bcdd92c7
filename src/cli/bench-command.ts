import type { Delivery } from '../codec/index.js';
import {
  type ClipMeasurement,
  ClipMeter,
  listMorphs,
  measureWithMixer,
  type MixerMeasurement,
  type Motion,
} from '../motion/index.js';
import { choiceFlag, numberFlag, readArguments, UsageError } from './arguments.js';
import { CODEC_FLAGS, CODEC_HELP, type CodecSettings, describeCodec, readCodecFlags } from './codec-flags.js';
import { aboutFile, readInput } from './files.js';
import {
  assumptions,
  CLIP_FLAGS,
  CLIP_HELP,
  describeSize,
  openMotion,
  prepareClips,
  readInputFlags,
  sampleClips,
} from './motion-input.js';
import { animateAvatar, needsMotion } from './still-avatar.js';
import { formatTable } from './table.js';
import { printable, type Terminal } from './terminal.js';

const HELP = `Usage: posewire bench FILE... [options]

Sends each clip through the encoder and the decoder, and prints bytes, error and lobby bandwidth.
An avatar with no animation performs the clips of the other files, or else stock motion, for an estimate.

${CODEC_HELP}
  --delivery NAME    ordered (default), acked or lossy
  --players N        The size of the lobby (default: 10)
${CLIP_HELP}
  --json             Print JSON in place of the table`;

const FLAGS = {
  ...CLIP_FLAGS,
  ...CODEC_FLAGS,
  delivery: { type: 'string' },
  players: { type: 'string' },
  json: { type: 'boolean' },
} as const;

interface Settings extends CodecSettings {
  readonly delivery: Delivery;
  readonly rate: number;
  readonly players: number;
}

interface Figures extends ClipMeasurement {
  /** The download of a lobby whose players all move like this. */
  readonly lobbyBytesPerSecond: number;
  readonly rawLobbyBytesPerSecond: number;
}

interface Size {
  readonly bones: number;
  readonly morphTargets: number;
}

interface FileResult extends Pick<Motion, 'format' | 'units' | 'notes'>, Size, Figures {
  readonly file: string;
  /** Whether the clips are stock motion, and not the user's own. */
  readonly estimate: boolean;
  readonly clips: readonly (Size & Figures & { readonly name: string; readonly withMixer: MixerMeasurement | null })[];
}

/** `posewire bench`. A file that cannot be read does not stop the others. */
export async function runBench(args: string[], terminal: Terminal): Promise<number> {
  const { values, files } = readArguments(args, FLAGS);
  if (values.help) return terminal.help(HELP);
  const input = readInputFlags(values);
  const settings: Settings = {
    ...readCodecFlags(values),
    delivery: choiceFlag('delivery', values.delivery, ['ordered', 'acked', 'lossy']) ?? 'ordered',
    rate: input.rate,
    players: numberFlag('players', values.players, 1, 100_000) ?? 10,
  };
  if (!Number.isInteger(settings.players)) throw new UsageError('--players must be a whole number');
  if (files.length === 0) throw new UsageError('give at least one file to measure');

  const results: FileResult[] = [];
  const errors: { file: string; message: string }[] = [];
  const attempt = async (file: string, work: () => Promise<void>): Promise<void> => {
    try {
      terminal.progress(`reading ${file}`);
      await work();
    } catch (error) {
      errors.push({ file, message: (error as Error).message });
      terminal.complain((error as Error).message);
    }
  };
  const measure = (file: string, motion: Motion, estimate: boolean): void => {
    const result = { file, estimate, ...aboutFile(file, () => measureFile(file, motion, settings, terminal)) };
    results.push(result);
    if (!values.json) terminal.print(formatFile(result, motion));
  };

  const avatars = new Map<string, Motion>();
  for (const file of files) {
    await attempt(file, async () => {
      const motion = await openMotion(file, readInput(file), input);
      if (needsMotion(motion, input)) avatars.set(file, motion);
      else measure(file, await prepareClips(file, motion, input), false);
    });
  }
  const animated = results.map(({ file }) => file);
  for (const [file, avatar] of avatars) {
    await attempt(file, async () => {
      const { motion, estimate } = await animateAvatar(file, avatar, animated, input);
      measure(file, motion, estimate);
    });
  }
  if (values.json) terminal.printJson({ settings, files: results, errors });
  else if (results.length > 0) terminal.print(formatLegend(settings));
  return errors.length > 0 ? 1 : 0;
}

function measureFile(
  file: string,
  motion: Motion,
  settings: Settings,
  terminal: Terminal,
): Omit<FileResult, 'file' | 'estimate'> {
  const { codec, maxError, delivery, players, rate } = settings;
  const withLobby = (measured: ClipMeasurement): Figures => ({
    ...measured,
    lobbyBytesPerSecond: players * measured.bytesPerSecond,
    rawLobbyBytesPerSecond: players * rate * measured.rawBytes,
  });
  const meter = new ClipMeter({ codec, maxError, delivery });
  const clips = Array.from(sampleClips(motion, rate, terminal), (clip, index) => ({
    name: clip.name,
    bones: clip.rig.boneCount,
    morphTargets: listMorphs(clip.rig).length,
    ...withLobby(meter.add(clip, terminal.progressOf(`measuring ${clip.name} of ${file}`))),
    withMixer: measureWithMixer(motion, motion.clips[index]!, { codec, maxError, delivery, rate }) ?? null,
  }));
  const { format, units, notes } = motion;
  const largest = (key: keyof Size): number => clips.reduce((most, clip) => Math.max(most, clip[key]), 0);
  return {
    format,
    bones: largest('bones'),
    morphTargets: largest('morphTargets'),
    units,
    notes,
    ...withLobby(meter.total()),
    clips,
  };
}

function formatFile(result: FileResult, motion: Motion): string {
  const row = (name: string, { frames, bytesPerUpdate, shareOfRaw, errorMm, ...lobby }: Figures): string[] => [
    name,
    String(frames),
    bytesPerUpdate.toFixed(1),
    `${(100 * shareOfRaw).toFixed(1)}%`,
    ...[errorMm.mean, errorMm.p99, errorMm.max].map((error) => error.toFixed(2)),
    (lobby.lobbyBytesPerSecond / 1000).toFixed(1),
    (lobby.rawLobbyBytesPerSecond / 1000).toFixed(1),
  ];
  const withMixer = (measured: MixerMeasurement | null): string[] =>
    measured ? [measured.bytesPerUpdate.toFixed(1), (measured.clipBytes / 1000).toFixed(1)] : ['-', '-'];
  const rows = [
    [
      'clip',
      'frames',
      'B/update',
      'of raw',
      'mean mm',
      'p99 mm',
      'max mm',
      'lobby kB/s',
      'raw kB/s',
      'mixer B',
      'once kB',
    ],
    ...result.clips.map((clip) => [...row(clip.name, clip), ...withMixer(clip.withMixer)]),
    ...(result.clips.length > 1 ? [[...row('all clips', result), '', '']] : []),
  ];
  const heading = [
    `${result.file}: ${describeSize(result.bones, result.morphTargets)}${result.estimate ? ', an estimate from stock motion' : ''}`,
    ...assumptions(motion).map((line) => `  ${line}`),
  ];
  return `${heading.map(printable).join('\n')}\n\n${formatTable(rows, 1)}\n`;
}

function formatLegend(settings: Settings): string {
  const { delivery, rate, players } = settings;
  return `Measured with the ${describeCodec(settings)}, ${delivery} delivery, ${rate} Hz.
Bytes count keyframes and the codec's header, but not the room's or the socket's.
Error is in world space, over every bone of every frame, out to the bone's radius. Morph weights count in the bytes only.
Lobby is the download of ${players} players who all move like this.
Mixer B is an update when a game plays the clip, walks about and passes its mixer to publish. The clip then travels once.`;
}
