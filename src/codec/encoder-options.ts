import { checkChoice, checkInteger, checkNumber } from '../base/index.js';
import { WINDOW } from './stream/reference-plan.js';
import type { Delivery } from './stream/reference-planner.js';

/** `predictive` promises an error and is over ten times smaller. `delta` is half floats, float deltas and deflate. */
export type CodecName = 'predictive' | 'delta';

/** Which codec, and how exact. */
export interface CodecOptions {
  /** Which codec to use. `predictive` by default. */
  readonly codec?: CodecName;
  /** `predictive` only: the most that any point within a bone's radius may be off. 0.0001 to 0.05 m; 0.001 by default. */
  readonly maxError?: number;
  /**
   * Packets from one keyframe to the next. By default 10 with `lossy` delivery (which allows at most 63), 30 for an
   * `ordered` `delta` stream, and otherwise Infinity: only on request.
   */
  readonly keyframeInterval?: number;
  /**
   * `delta` only: rounds each change to a multiple of this, in metres and radians, for smaller packets. By default
   * nothing is rounded. Try `2 ** -14`.
   */
  readonly grid?: number;
}

/** What `createEncoder` takes. */
export interface EncoderOptions extends CodecOptions {
  /** What the link promises. `ordered` by default. */
  readonly delivery?: Delivery;
}

/** Fills in the defaults, and throws on an option that is out of range. */
export function resolveEncoderOptions(options: EncoderOptions): Required<EncoderOptions> {
  const codec = checkChoice('codec', options.codec ?? 'predictive', ['predictive', 'delta']);
  const delivery = checkChoice('delivery', options.delivery ?? 'ordered', ['ordered', 'acked', 'lossy']);
  const usualInterval = { lossy: 10, acked: Infinity, ordered: codec === 'delta' ? 30 : Infinity }[delivery];
  const longestInterval = delivery === 'lossy' ? WINDOW - 1 : Infinity;
  return {
    codec,
    delivery,
    maxError: checkNumber('maxError (metres)', options.maxError ?? 0.001, 0.0001, 0.05),
    keyframeInterval: checkInteger('keyframeInterval', options.keyframeInterval ?? usualInterval, 1, longestInterval),
    grid: checkNumber('grid', options.grid ?? 0, 0, 0.125),
  };
}
