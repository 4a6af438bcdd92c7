export { checkChoice, checkFunction, checkInteger, checkNumber, describe } from './argument-checks.js';
export { Emitter, type Subscribe } from './emitter.js';
export { createRandom } from './random.js';
