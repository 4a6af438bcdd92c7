import { describe } from '../base/index.js';
import { exportRecording } from '../motion/index.js';
import { isRecording, readRecording, type Recording, writePoseClips } from '../recording/index.js';
import { oneFile, readArguments, UsageError } from './arguments.js';
import { aboutFile, OUTPUT_FLAGS, OUTPUT_HELP, prepareOutput, readInput } from './files.js';
import {
  assumptions,
  CLIP_FLAGS,
  CLIP_HELP,
  lostInClips,
  openMotion,
  prepareClips,
  readInputFlags,
  sampleClips,
} from './motion-input.js';
import { counted } from './table.js';
import { printable, type Terminal } from './terminal.js';

const HELP = `Usage: posewire export FILE -o OUT.glb [options]

Writes a recording, or any other motion file, as a GLB of skeletons and animation, in metres and without meshes.
A recording keeps the times of its own poses, unless --rate, --skip or --avatar is given.

${OUTPUT_HELP}
${CLIP_HELP}`;

/** `posewire export`. */
export async function runExport(args: string[], terminal: Terminal): Promise<number> {
  const { values, files } = readArguments(args, { ...OUTPUT_FLAGS, ...CLIP_FLAGS });
  if (values.help) return terminal.help(HELP);
  const file = oneFile(files);
  const input = readInputFlags(values);
  if (/\.(gltf|fbx|bvh|vrm|pose)$/i.test(values.output ?? '')) {
    throw new UsageError(`export writes GLB, so give a name that ends in .glb, not ${describe(values.output)}`);
  }
  const output = prepareOutput([file, input.avatar ?? file], values);

  const bytes = readInput(file);
  const motion = await prepareClips(file, await openMotion(file, bytes, input), input);
  const resamples = !isRecording(bytes) || (values.rate ?? values.skip ?? values.avatar) !== undefined;
  const { recording, glb } = aboutFile(file, () => {
    const picked = resamples
      ? readRecording(writePoseClips(sampleClips(motion, input.rate, terminal), 'lossless'))
      : pickTracks(readRecording(bytes), input.clip);
    return { recording: picked, glb: exportRecording(picked, terminal.progressOf(`exporting ${file}`)) };
  });
  const lost = resamples ? lostInClips(bytes) : omissions(recording);
  for (const line of [...assumptions(motion), ...lost]) terminal.complain(`${file}: ${line}`);
  output.write(glb);
  terminal.print(printable(`wrote ${output.path}: ${glb.length} bytes, ${counted(recording.tracks.length, 'track')}`));
  return 0;
}

function pickTracks(recording: Recording, name: string | undefined): Recording {
  return { ...recording, tracks: recording.tracks.filter(({ id }) => name === undefined || id === name) };
}

/** Notes on what a recording holds that its GLB cannot. */
function omissions({ tracks }: Recording): string[] {
  const ids = new Set(tracks.map(({ id }) => id));
  const unplaced = new Set<string>();
  for (const { parent } of tracks.flatMap(({ parents }) => parents)) {
    if (parent && 'anchor' in parent) unplaced.add(`anchor ${describe(parent.anchor)}`);
    else if (parent && !ids.has(parent.avatar)) unplaced.add(`avatar ${describe(parent.avatar)}`);
  }
  const lines = [...unplaced].map(
    (name) => `note: the place of ${name} is not known, so what rides on it is exported around the origin`,
  );
  return tracks.some(({ events }) => events.length > 0) ? [...lines, 'note: glTF has no place for its events'] : lines;
}
