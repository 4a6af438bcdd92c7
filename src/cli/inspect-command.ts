import type { Motion } from '../motion/index.js';
import type { Rig } from '../pose/index.js';
import { isRecording, readRecording, type Track } from '../recording/index.js';
import { oneFile, readArguments } from './arguments.js';
import { aboutFile, readInput } from './files.js';
import { assumptions, describeSize, INPUT_FLAGS, INPUT_HELP, openMotion, readInputFlags } from './motion-input.js';
import { counted, formatTable } from './table.js';
import { printable, type Terminal } from './terminal.js';

const HELP = `Usage: posewire inspect FILE [options]

Shows what a file holds: a motion file's skeleton, units and clips, or a recording's tracks and whether it is whole.

  --bones            List the bones too
${INPUT_HELP}
  --json             Print JSON, which always lists the bones`;

const FLAGS = { ...INPUT_FLAGS, bones: { type: 'boolean' }, json: { type: 'boolean' } } as const;

interface Inspection {
  readonly json: object;
  readonly heading: readonly string[];
  readonly rows: readonly (readonly string[])[];
  readonly textColumns: number;
  readonly rigs: readonly Rig[];
}

/** `posewire inspect`. */
export async function runInspect(args: string[], terminal: Terminal): Promise<number> {
  const { values, files } = readArguments(args, FLAGS);
  if (values.help) return terminal.help(HELP);
  const file = oneFile(files);
  const input = readInputFlags(values);
  const bytes = readInput(file);
  const { json, heading, rows, textColumns, rigs } = isRecording(bytes)
    ? aboutFile(file, () => inspectRecording(bytes, terminal))
    : inspectMotion(await openMotion(file, bytes, input));

  if (values.json) terminal.printJson({ file, bytes: bytes.length, ...json, rigs: rigs.map(describeRig) });
  else {
    terminal.print([`${file}: ${heading[0]}`, ...heading.slice(1)].map(printable).join('\n  '));
    if (rows.length > 1) terminal.print(`\n${formatTable(rows, textColumns)}`);
    if (values.bones) rigs.forEach((rig, index) => terminal.print(`\n  rig ${index}\n${formatBones(rig)}`));
  }
  return 0;
}

function inspectMotion(motion: Motion): Inspection {
  const { format, rig, units, notes } = motion;
  const clips = motion.clips.map(({ name, durationSeconds }) => ({ name, durationSeconds }));
  const summary = `${format}, ${describeSize(rig.boneCount, rig.weights.length)}, ${clips.length > 0 ? counted(clips.length, 'clip') : 'no animation'}`;
  return {
    json: { format, units, notes, clips },
    heading: [summary, ...assumptions(motion)],
    rows: [['clip', 'seconds'], ...clips.map(({ name, durationSeconds }) => [name, durationSeconds.toFixed(2)])],
    textColumns: 1,
    rigs: [rig],
  };
}

function inspectRecording(bytes: Uint8Array, terminal: Terminal): Inspection {
  const { version, durationMs, ending, warning, tracks: all } = readRecording(bytes);
  const rigs = new Map<Rig, number>();
  const tracks = all.map((track) => {
    decodeAll(track, terminal.progressOf(`checking ${track.id}`));
    const { id, peer, rig, storage, rate, frameCount, startMs, endMs, metas, events, teleports } = track;
    if (!rigs.has(rig)) rigs.set(rig, rigs.size);
    const counts = { bones: rig.boneCount, frames: frameCount, events: events.length, teleports: teleports.size };
    return {
      id,
      peer,
      rig: rigs.get(rig)!,
      storage,
      rate,
      startMs,
      endMs,
      ...counts,
      bytes: track.bytes,
      meta: metas[0]!.meta,
    };
  });
  const seconds = (timeMs: number): string => (timeMs / 1000).toFixed(2);
  const summary = `.pose version ${version}, ${bytes.length} bytes, ${seconds(durationMs)} s, ${counted(tracks.length, 'track')}`;
  return {
    json: { format: 'pose', version, durationMs, ending, warning, tracks },
    heading: [summary, warning ?? 'the file is whole'],
    rows: [
      ['track', 'storage', 'meta', 'rig', 'bones', 'from s', 'to s', 'frames', 'B/frame', 'events', 'teleports'],
      ...tracks.map((track) => [
        track.id,
        track.storage,
        JSON.stringify(track.meta).replace(/^(.{39}).{2,}$/su, '$1…'),
        ...[track.rig, track.bones, seconds(track.startMs), seconds(track.endMs), track.frames].map(String),
        ...[(track.bytes / track.frames).toFixed(1), track.events, track.teleports].map(String),
      ]),
    ],
    textColumns: 3,
    rigs: [...rigs.keys()],
  };
}

/** A file is called whole only once all of it has been decoded. */
function decodeAll({ rig, frameCount, openPoses }: Track, onProgress: (share: number) => void): void {
  const read = openPoses();
  const pose = rig.rest.slice();
  for (let frame = 0; frame < frameCount; frame++) {
    read(frame, pose);
    onProgress(frame / frameCount);
  }
}

function describeRig({ names, parents, scales, weights, hash }: Rig): object {
  return { hash, names, parents: [...parents], scales, weights };
}

function formatBones({ names, parents }: Rig): string {
  const depths: number[] = [];
  const lines = names.map((name, bone) => {
    depths[bone] = (depths[parents[bone]!] ?? 1) + 1;
    return '  '.repeat(depths[bone]) + (printable(name) || '(unnamed)');
  });
  return lines.join('\n');
}
