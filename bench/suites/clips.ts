import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { loadMannequin } from '../../fixtures/index.js';
import { timeCrowd } from '../clips/crowd.js';
import type { Model } from '../clips/player.js';
import { type Run, runBroadcast, runHandWritten } from '../clips/runs.js';
import { runSlowTier } from '../clips/slow-tier.js';
import type { Report, Suite, Target } from '../suite.js';

const MIXED: Run = { script: { seed: 1 }, seconds: 120, rate: 30 };
const RUNS = {
  'mixed play': MIXED,
  'mixed play, uneven frames': { ...MIXED, jitterMs: 1 },
  'mixed play, 15 Hz': { ...MIXED, rate: 15 },
  idling: { ...MIXED, seconds: 30, script: { seed: 1, gait: 'idle' } },
  'turning head': { ...MIXED, script: { seed: 1, turnsHead: true } },
  ragdoll: { ...MIXED, seconds: 30, script: { seed: 1, isRagdoll: true } },
} satisfies Record<string, Run>;

async function loadModel(path: string): Promise<Model> {
  const { scene, animations } = await new GLTFLoader().parseAsync(Uint8Array.from(readFileSync(path)).buffer, '');
  return { name: basename(path), scene, animations };
}

function measure(model: Model, progress: (text: string) => void): Report {
  const rows = Object.entries<Run>(RUNS).flatMap(([motion, run]) => {
    progress(`${model.name}: ${motion}`);
    const { turnsHead, isRagdoll } = run.script;
    const byHand =
      turnsHead || isRagdoll || run.jitterMs ? [] : [{ motion, sender: 'hand-written', ...runHandWritten(model, run) }];
    return [
      { motion, sender: 'with mixer', ...runBroadcast(model, run, true) },
      ...byHand,
      { motion, sender: 'without', ...runBroadcast(model, run, false) },
    ];
  });
  progress(`${model.name}: the relay's slow tier, and a crowd`);
  const tiers = [true, false].map((withMixer) => ({
    sender: withMixer ? 'with mixer' : 'without',
    ...runSlowTier(model, withMixer),
  }));
  const crowd = timeCrowd(model, 100);

  const rowOf = (motion: keyof typeof RUNS, sender = 'with mixer'): (typeof rows)[number] =>
    rows.find((row) => row.motion === motion && row.sender === sender)!;
  const target = (name: string, measured: number, limit: number, unit: string): Target => ({
    name: `${model.name}: ${name}`,
    unit,
    measured,
    rule: '<=',
    limit,
  });
  const [mixed, idling] = [rowOf('mixed play'), rowOf('idling')];
  const note =
    'Bytes are all that `send` was given after the first 20 s; "once B" is the rig and the clips. Error is the worst of ' +
    'hands, feet and head in every frame at 60 Hz, against the truth at the moment shown. Hand-written state has no header.';
  return {
    tables: [
      { title: `${model.name}, in a broadcast room at 1 mm`, rows, note },
      { title: `${model.name}: a jogger's limbs at the relay's 4 Hz tier, relative to the root`, rows: tiers },
      { title: `${model.name}: one frame of a crowd in mixed play`, rows: [crowd] },
    ],
    targets: [
      target('mixed play', mixed['B/s'], 480, 'B/s'),
      target('its median error', mixed['median mm'], 1.5, 'mm'),
      target('its p99 error', mixed['p99 mm'], 15, 'mm'),
      target('mixed play at 15 Hz', rowOf('mixed play, 15 Hz')['B/s'], 280, 'B/s'),
      target('idling', idling['B/s'], 40, 'B/s'),
      target('its packets', idling['packets/s'], 1, 'a second'),
      target('its p99 error', idling['p99 mm'], 1.5, 'mm'),
      target('a turning head', rowOf('turning head')['B/s'], 700, 'B/s'),
      target(
        'a ragdoll, over one without a mixer',
        rowOf('ragdoll')['B/s'] / rowOf('ragdoll', 'without')['B/s'],
        1.1,
        '×',
      ),
      target('limbs at 4 Hz, median', tiers[0]!['median mm'], 5, 'mm'),
      target('100 avatars, over 100 mixers', crowd.ratio, 1, '×'),
    ],
  };
}

export const suite: Suite = {
  about: 'a character that a mixer poses, with and without its clips, beside hand-written state',
  async run({ modelFiles, progress }) {
    const models = [
      { name: 'mannequin', ...(await loadMannequin()) },
      ...(await Promise.all(modelFiles.map(loadModel))),
    ];
    const reports = models.map((model) => measure(model, progress));
    return { tables: reports.flatMap(({ tables }) => tables), targets: reports.flatMap(({ targets }) => targets) };
  },
};
