import { basename } from 'node:path';

/**
 * Files of the reference corpus that training never sees, so that their figures show what carries over: whole rigs
 * (the 67-joint game rig, the 66-bone human, the robot, the fox and the 38-joint capture), and the captures behind the fixtures.
 */
const HELD_OUT = /^(atlas|crackhead|locomotions|skeleton|fox-|Robot|human-addon-|49_08|01_0\d|131_03|85_04)/;

/** Whether a file of the reference corpus is one that the tables are trained on. */
export function isTrainingFile(fileName: string): boolean {
  return !HELD_OUT.test(basename(fileName));
}
