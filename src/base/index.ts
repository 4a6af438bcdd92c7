export {
  checkChoice,
  checkFunction,
  checkInteger,
  checkNumber,
  checkTime,
  describe,
  explain,
} from './argument-checks.js';
export { Emitter, type Subscribe } from './emitter.js';
export { checkOptionNames, type OptionNames } from './option-names.js';
export { Queue } from './queue.js';
export { createRandom } from './random.js';
export { TokenBucket } from './token-bucket.js';
