import { fuzzHostedRoom } from './support/hosted-scene.js';

/** Feeds two hosts `inputs` damaged messages over their bus, and throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  return fuzzHostedRoom('bus', seed, inputs);
}
