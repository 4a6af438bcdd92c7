import { fuzzHostedRoom } from './support/hosted-scene.js';

/** Feeds a host `inputs` damaged packets from one client, and throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  return fuzzHostedRoom('host', seed, inputs);
}
