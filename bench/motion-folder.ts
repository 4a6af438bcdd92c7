import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isMotionFile } from 'posewire/motion';
import type { PoseClip } from 'posewire/recording';
import { readInput } from '../src/cli/files.js';
import { openMotion } from '../src/cli/motion-input.js';

/** The clips of one file in the `--motion` folder. */
export interface MotionFile {
  /** Its path within the folder. */
  readonly file: string;
  readonly metresPerUnit: number;
  readonly clips: readonly PoseClip[];
}

/** Every animated file in a folder and below it, by name. `onSkip` hears why a file is left out. */
export async function loadMotionFolder(
  folder: string,
  onSkip: (why: string) => void,
  rate = 30,
): Promise<MotionFile[]> {
  const loaded: MotionFile[] = [];
  for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(isMotionFile).sort()) {
    const path = join(folder, file);
    try {
      const { clips, units } = await openMotion(path, readInput(path), {});
      if (clips.length === 0) onSkip(`${path}: it has no animation`);
      else loaded.push({ file, metresPerUnit: units.metresPerUnit, clips: clips.map((clip) => clip.sample(rate)) });
    } catch (error) {
      onSkip((error as Error).message);
    }
  }
  return loaded;
}
