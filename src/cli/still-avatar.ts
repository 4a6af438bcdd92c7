// What `bench` measures for an avatar that has no animation of its own.
import { readFileSync } from 'node:fs';
import { hasHumanoid, lendMotion, loadMotion, type Motion, MotionError } from '../motion/index.js';
import { readInput } from './files.js';
import { type InputSettings, openMotion, pickClips } from './motion-input.js';

/** Fixtures that the package ships, with their credits in fixtures/README.md. `files` in package.json lists them too. */
const STOCK_FILES = ['idle.pose', 'walk.pose', 'run.pose', 'jump.pose', 'leaps.pose'];

const STOCK_NOTE =
  'it has no animation, so it performs stock clips; give its own animation files with it for their figures';

/** Whether a file is a model with no motion of its own. A clip that holds one pose counts only if `--clip` names it. */
export function needsMotion(motion: Motion, { avatar, clip }: InputSettings): boolean {
  const { format, clips, scene } = motion;
  if (avatar !== undefined || format === 'pose') return false;
  if (clips.some(({ moves, name }) => moves || name === clip)) return false;
  return hasHumanoid(motion) || (clips.length === 0 && scene.getObjectByProperty('isMesh', true) !== undefined);
}

/** The avatar with the clips of those `files` that fit it, or else with stock motion, which gives only an estimate. */
export async function animateAvatar(
  path: string,
  avatar: Motion,
  files: readonly string[],
  settings: InputSettings,
): Promise<{ motion: Motion; estimate: boolean }> {
  const notes = [...avatar.notes];
  const sources: Record<string, Motion> = {};
  for (const file of files) {
    sources[file] = pickClips(file, await openMotion(file, readInput(file), settings), settings.clip);
  }
  try {
    if (files.length > 0) {
      const told = [...notes, 'it has no animation, so it performs that of the other files'];
      return { motion: await lendMotion({ ...avatar, notes: told }, sources), estimate: false };
    }
  } catch (cause) {
    if (!(cause instanceof MotionError)) throw new Error(`${path}: ${(cause as Error).message}`, { cause });
    notes.push(cause.message);
  }
  if (!hasHumanoid(avatar)) {
    const advice = 'stock motion fits only a humanoid, so give its own animation files with it';
    throw new Error([`${path}: it has a skeleton but no animation`, ...notes, advice].join('; '));
  }
  const stock: Record<string, Motion> = {};
  for (const name of STOCK_FILES) {
    stock[name] = await loadMotion(readFileSync(new URL(`../../fixtures/${name}`, import.meta.url)), name);
  }
  const performed = await lendMotion({ ...avatar, notes: [...notes, STOCK_NOTE] }, stock);
  return { motion: pickClips(path, performed, settings.clip), estimate: true };
}
