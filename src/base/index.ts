export {
  checkBoolean,
  checkChoice,
  checkFinite,
  checkFunction,
  checkInteger,
  checkNumber,
  checkTime,
  describe,
  explain,
} from './argument-checks.js';
export { viewOfBytes } from './byte-view.js';
export { codedError } from './coded-error.js';
export { Emitter, type Subscribe } from './emitter.js';
export { checkOptionNames, type OptionNames } from './option-names.js';
export { Queue } from './queue.js';
export { createRandom } from './random.js';
export { ReentryGuard } from './reentry-guard.js';
export { catchRejection } from './rejection.js';
export { tagged } from './tagged.js';
export { Ticker } from './ticker.js';
export { TokenBucket } from './token-bucket.js';
export { Uptime } from './uptime.js';
