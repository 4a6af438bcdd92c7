import { checkNumber } from '../../base/index.js';
import { type Delivery, resolveEncoderOptions } from '../../codec/index.js';
import { ROOM_LIMITS } from '../limits.js';
import { copyMeta } from '../messages.js';
import type { Meta, PublishOptions } from '../room.js';

const DEFAULT_RATE = 30;

/** Throws unless an avatar can be sent with `options` on a link that promises `delivery`. Gives its rate and meta. */
export function checkPublishOptions(options: PublishOptions, delivery: Delivery): { rate: number; meta: Meta } {
  const { rate = DEFAULT_RATE, meta = {} } = options;
  resolveEncoderOptions({ ...options, delivery });
  return { rate: checkNumber('rate', rate, 1, ROOM_LIMITS.rate), meta: copyMeta(meta) };
}
