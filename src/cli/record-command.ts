import { writePoseClips } from '../recording/index.js';
import { oneFile, readArguments, UsageError } from './arguments.js';
import { CODEC_FLAGS, CODEC_HELP, describeCodec, readCodecFlags } from './codec-flags.js';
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
import { printable, type Terminal } from './terminal.js';

const HELP = `Usage: posewire record FILE -o OUT [options]

Writes the clips of a motion file to a .pose file, as the packets that a receiver would get.

${OUTPUT_HELP}
  --lossless         Keep the exact poses in place of packets
${CODEC_HELP}
${CLIP_HELP}`;

const FLAGS = { ...OUTPUT_FLAGS, ...CLIP_FLAGS, ...CODEC_FLAGS, lossless: { type: 'boolean' } } as const;

/** `posewire record`. */
export async function runRecord(args: string[], terminal: Terminal): Promise<number> {
  const { values, files } = readArguments(args, FLAGS);
  if (values.help) return terminal.help(HELP);
  const file = oneFile(files);
  const input = readInputFlags(values);
  if (values.lossless && (values.codec ?? values['max-error']) !== undefined) {
    throw new UsageError('--lossless uses no codec, so it takes neither --codec nor --max-error');
  }
  const coding = values.lossless ? 'lossless' : readCodecFlags(values);
  const output = prepareOutput([file, input.avatar ?? file], values);

  const source = readInput(file);
  const motion = await prepareClips(file, await openMotion(file, source, input), input);
  const clips = sampleClips(motion, input.rate, terminal);
  const bytes = aboutFile(file, () => writePoseClips(clips, coding, terminal.progressOf(`encoding ${file}`)));
  for (const line of [...assumptions(motion), ...lostInClips(source)]) terminal.complain(`${file}: ${line}`);
  output.write(bytes);
  const how = coding === 'lossless' ? coding : describeCodec(coding);
  terminal.print(printable(`wrote ${output.path}: ${bytes.length} bytes, ${input.rate} Hz, ${how}`));
  return 0;
}
