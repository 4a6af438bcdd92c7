import { fuzzHostedRoom } from '../fuzzing/hosted-scene.js';

/** Feeds a client `inputs` damaged packets from its host, and throws on a fault. */
export function fuzz(seed: number, inputs: number): void {
  fuzzHostedRoom('client', seed, inputs);
}
