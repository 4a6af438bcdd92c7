import { MathUtils, Quaternion } from 'three';
import type { NodeTrack } from './node-tracks.js';

/** Frames looked at: enough for a median, and no more than the clip's opening. */
const FRAMES = 12;

/**
 * Converters often put a T-pose in front of a capture, for retargeting. It shows as a first frame near the rest pose,
 * and a leap away from it that dwarfs the steps that follow; resampling may smear the leap over a frame or two.
 * Returns how many frames to drop, and the time of the first one kept.
 */
export function findLeadingRestPose(tracks: readonly NodeTrack[]): { frames: number; seconds: number } | undefined {
  const rotations = tracks.filter(({ property }) => property === 'quaternion');
  // The middle one by length: the longest may have keys between frames, which three adds to a wide turn.
  const timelines = rotations.map((track) => track.times).filter(({ length }) => length >= FRAMES);
  const times = timelines.sort((a, b) => a.length - b.length)[timelines.length >> 1];
  if (!times) return undefined;
  const poses = Array.from(times.subarray(0, FRAMES), (time) =>
    rotations.map((track) => new Quaternion().fromArray(track.valueAt(time)).normalize()),
  );
  const meanDegrees = (a: Quaternion[], b: Quaternion[]): number =>
    MathUtils.radToDeg(a.reduce((sum, rotation, bone) => sum + rotation.angleTo(b[bone]!), 0) / a.length);
  const steps = poses.slice(1).map((pose, frame) => meanDegrees(poses[frame]!, pose));
  const usualStep = steps.toSorted((a, b) => a - b)[FRAMES / 2]!;
  const isLeap = (step: number): boolean => step > Math.max(4 * usualStep, 2);
  const rest = rotations.map(({ node }) => node.quaternion);
  const leavesRest = meanDegrees(poses[0]!, rest) < meanDegrees(poses[1]!, rest) / 2;
  const frames = steps.findIndex((step) => !isLeap(step));
  const sudden = steps[0]! > 8 && times[1]! - times[0]! < 0.06 && frames >= 1 && frames <= 2;
  return leavesRest && sudden ? { frames, seconds: times[frames]! } : undefined;
}
