import { decodeRig } from 'posewire/codec';
import { expect } from 'vitest';
import { poseDifferences } from '../../support/pose-traffic.js';
import { looseDifferences } from '../clip-traffic.js';

/** Checks a decoder's rig hash and poses against a golden stream: to the bit, or with the slack that rotations get. */
export function expectGolden(stream, { hash, clipHashes, poses }, isBitExact: boolean) {
  expect(hash).toBe(stream.hash);
  expect(clipHashes).toEqual(stream.clipHashes);
  if (isBitExact) return expect(poses).toEqual(stream.poses);
  const { boneCount } = decodeRig(stream.description)!;
  const differences = stream.poses.flatMap((expected, index) =>
    stream.clips ? looseDifferences(poses[index], expected) : poseDifferences(boneCount, poses[index], expected),
  );
  expect(differences).toEqual([]);
}
