import type { CodecName } from '../codec/index.js';
import { choiceFlag, lengthFlag, UsageError } from './arguments.js';

export const CODEC_FLAGS = { codec: { type: 'string' }, 'max-error': { type: 'string' } } as const;

export const CODEC_HELP = `  --codec NAME       predictive (default) or delta
  --max-error LENGTH The predictive codec's bound, as 2mm or 0.002 (default: 1mm)`;

/** The codec that the flags ask for. */
export interface CodecSettings {
  readonly codec: CodecName;
  readonly maxError?: number;
}

export function readCodecFlags(values: { codec?: string; 'max-error'?: string }): CodecSettings {
  const codec = choiceFlag('codec', values.codec, ['predictive', 'delta']) ?? 'predictive';
  const maxError = lengthFlag('max-error', values['max-error'], 0.0001, 0.05);
  if (codec === 'predictive') return { codec, maxError: maxError ?? 0.001 };
  if (maxError !== undefined) throw new UsageError('--max-error applies only to the predictive codec');
  return { codec };
}

/** The settings in words. */
export function describeCodec({ codec, maxError }: CodecSettings): string {
  return maxError === undefined
    ? `${codec} codec`
    : `${codec} codec within ${Number((1000 * maxError).toPrecision(6))} mm`;
}
