import { loadFixtures, loadMannequin } from '../../fixtures/index.js';
import { timeCrowds } from '../plugin/crowds.js';
import type { Suite, Table, Target } from '../suite.js';

const SIZES = [
  { count: 100, limit: 0.7, rounds: 60, frames: 6 },
  { count: 1000, limit: 1.25, rounds: 40, frames: 2 },
];
const OUT_OF_VIEW_SHARE = 0.35;

export const suite: Suite = {
  about: "Showing a crowd of remote avatars, beside three's AnimationMixer",
  async run({ progress }) {
    const clips = loadFixtures();
    const rows: Table['rows'][number][] = [];
    const targets: Target[] = [];
    for (const { limit, ...size } of SIZES) {
      progress(`${size.count} avatars`);
      const row = await timeCrowds(loadMannequin, clips, size);
      rows.push(row);
      targets.push({
        name: `${size.count} avatars, against the mixer`,
        unit: 'x',
        measured: row['in view / mixer'],
        rule: '<=',
        limit,
      });
      if (size.count !== 100) continue;
      const name = `${size.count} avatars out of view, against in view`;
      targets.push({ name, unit: 'x', measured: row['out of view / in view'], rule: '<=', limit: OUT_OF_VIEW_SHARE });
    }
    const note =
      'Each avatar is the 72-bone mannequin from its own peer, playing the fixtures out of step at 30 Hz and 1 mm. ' +
      'posewire is timed over sync.receive and sync.update: parsing, decoding, playout and writing bones, with ' +
      'a camera that faces the crowd and one that faces away. Unshown is the same with no objects to pose. The mixers ' +
      'play the same frames, one each, with constant tracks stripped. They run in turns, and the fastest round of ' +
      "each counts. Neither includes the renderer's work: matrices, skinning and culling bounds.";
    return { tables: [{ title: 'Cost of one 60 Hz frame', rows, note }], targets };
  },
};
