import { fuzzHostedRoom } from './support/hosted-scene.js';

/** Feeds a client `inputs` damaged packets from its host, and throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  return fuzzHostedRoom('client', seed, inputs);
}
