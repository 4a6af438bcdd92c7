import type { Pose } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { loadMannequin } from '../../fixtures/index.js';
import { worstVertexError } from '../plugin/vertex-error.js';
import type { LobbySettings } from './lobby.js';
import { runPlayout } from './playout-run.js';

/** Each seed puts the sender's ticks at another place between the clip's keys, and the error depends on that place. */
export const SCREEN_SEEDS = 16;
/** Skinning every vertex in JavaScript is slow, so about this many frames of a clip are measured, evenly spread. */
export const SCREEN_FRAMES = 1000;

/** For rendered frames of a clip: how far the mannequin's worst vertex is from the sender's at that moment, in metres. */
export async function measureScreenErrors(clip: PoseClip, link: LobbySettings): Promise<number[]> {
  const { scene, bones, setPose } = await loadMannequin();
  const twin = clone(scene);
  const twinBones = twin.getObjectsByProperty('isBone', true);
  // Once through, since turning the clip round would add a jolt that is not in the motion.
  const durationMs = (1000 * (clip.frames.length - 1)) / clip.rate;
  // An odd stride takes the frames that are on a sent pose and those between two alike.
  const stride = Math.floor((SCREEN_SEEDS * 60 * durationMs) / 1000 / SCREEN_FRAMES) | 1;
  const errors: number[] = [];
  let frames = 0;

  function onFrame(source: Pose, shown: Pose): void {
    if (frames++ % stride !== 0) return;
    setPose(shown);
    twinBones.forEach((bone, index) => bone.copy(bones[index]!, false));
    setPose(source);
    errors.push(worstVertexError(scene, twin));
  }
  for (let seed = 1; seed <= SCREEN_SEEDS; seed++) runPlayout({ ...link, seed, clip, durationMs, onFrame });
  return errors;
}
