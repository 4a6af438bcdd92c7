// npm run train -- DIR
// Trains the predictive codec's tables on the motion files in DIR. The tables are part of the wire format: new ones
// need a new format version, with the old ones kept for reading recordings.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadMotionFolder } from '../../bench/motion-folder.js';
import { measureBones } from '../../src/codec/predictive/bone-shape.js';
import { NEARBY_LEVELS } from '../../src/codec/predictive/model.js';
import type { Tables } from '../../src/codec/predictive/tables.js';
import { defineRig } from '../../src/pose/index.js';
import { isTrainingFile } from './corpus.js';
import { trainWeights } from './predictor-weights.js';
import { trainProbabilities } from './probabilities.js';
import { type Motion, quantize } from './samples.js';

/** The same motion with radii like those that are measured from a mesh. */
function withFlesh(motion: Motion): Motion {
  const radii = measureBones(motion.rig).map(({ length }) => Math.min(0.6, 0.03 + 1.2 * length));
  return { ...motion, rig: defineRig({ ...motion.rig, radii }) };
}

function sourceOf({ weights, flags, choices, distributions }: Tables): string {
  const lines = choices.match(new RegExp(`.{${8 * NEARBY_LEVELS}}`, 'g'))!;
  return `// Written by \`npm run train\`. Part of the wire format: see docs/formats/predictive.md.
import type { Tables } from './tables.js';

export const TRAINED: Tables = {
  weights: ${JSON.stringify(weights)},
  flags: ${JSON.stringify(flags)},
  choices: ${lines.map((line) => `'${line}'`).join(' + ')},
  distributions: ${JSON.stringify(distributions)},
};
`;
}

const folder = process.argv[2];
if (!folder) {
  console.error('usage: npm run train -- DIR');
  process.exit(2);
}
const files = await loadMotionFolder(resolve(process.env.INIT_CWD ?? '.', folder), console.error);
const motions = files
  .filter(({ file }) => isTrainingFile(file))
  .map(({ file, clips }): Motion => ({ name: file, rig: clips[0]!.rig, poses: clips.flatMap(({ frames }) => frames) }));
if (motions.length === 0) throw new Error(`${folder} holds no motion to train on`);
console.log(`training on ${motions.map(({ name }) => name).join(', ')}`);

const usual = motions.map((motion) => quantize(motion, 1000, 1));
const others = motions.flatMap((motion) => [
  quantize(withFlesh(motion), 1000, 0.5),
  quantize(motion, 200, 0.15),
  quantize(motion, 5000, 0.15),
  quantize(motion, 30_000, 0.05),
]);
const weights = trainWeights(usual);
const path = fileURLToPath(new URL('../../src/codec/predictive/trained-tables.ts', import.meta.url));
writeFileSync(path, sourceOf({ weights, ...trainProbabilities([...usual, ...others], weights, 2) }));
spawnSync(`oxfmt "${path}"`, { stdio: 'inherit', shell: true });
