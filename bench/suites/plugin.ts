import { createEncoder, defineRig, type Pose, type Rig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { loadFixtures, loadMannequin } from '../../fixtures/index.js';
import { measureBundles } from '../plugin/bundle-size.js';
import { showSentFrames } from '../plugin/sent-frames.js';
import { worstVertexError } from '../plugin/vertex-error.js';
import { mean } from '../statistics.js';
import type { Suite } from '../suite.js';

const MAX_ERROR = 0.001;
/** Skinning every vertex in JavaScript is slow, so a long clip is checked on this many frames, evenly spread. */
const CHECKED_FRAMES = 150;

interface Cost {
  readonly defaultRadius: number;
  readonly measuredRadii: number;
  readonly onSocket: number;
  readonly worstMm: number;
}

function encodedBytes(rig: Rig, poses: readonly Pose[]): number {
  const encoder = createEncoder(rig, { maxError: MAX_ERROR });
  return mean(poses.map((pose) => encoder.encode(pose).length));
}

async function measure({ frames }: PoseClip): Promise<Cost> {
  const { scene, setPose } = await loadMannequin();
  const shown = clone(scene);
  const { sender, step } = showSentFrames(shown, { maxError: MAX_ERROR });
  const { rig } = sender.publish(scene);
  for (let tick = 0; tick < 10; tick++) step();

  const poses: Pose[] = [];
  let poseBytes = 0;
  sender.room.on('pose', ({ sent }) => {
    poses.push(sent!.source.slice());
    poseBytes += sent!.bytes;
  });
  let socketBytes = 0;
  let worst = 0;
  frames.forEach((frame, index) => {
    setPose(frame);
    socketBytes += step().bytes;
    if (index % Math.ceil(frames.length / CHECKED_FRAMES) === 0)
      worst = Math.max(worst, worstVertexError(scene, shown));
  });
  return {
    defaultRadius: encodedBytes(defineRig({ ...rig, radii: undefined }), poses),
    measuredRadii: poseBytes / poses.length,
    onSocket: socketBytes / poses.length,
    worstMm: 1000 * worst,
  };
}

export const suite: Suite = {
  about: 'What an avatar costs through the three.js plugin, and what the plugin weighs',
  async run({ progress }) {
    const costs = new Map<string, Cost>();
    for (const clip of loadFixtures()) {
      progress(clip.name);
      costs.set(clip.name, await measure(clip));
    }
    const all = [...costs.values()];
    const total: Cost = {
      defaultRadius: mean(all.map((cost) => cost.defaultRadius)),
      measuredRadii: mean(all.map((cost) => cost.measuredRadii)),
      onSocket: mean(all.map((cost) => cost.onSocket)),
      worstMm: Math.max(...all.map((cost) => cost.worstMm)),
    };
    const extraPercent = (cost: Cost): number => 100 * (cost.measuredRadii / cost.defaultRadius - 1);
    const rows = [...costs.set('all', total)].map(([fixture, cost]) => ({
      fixture,
      'default radius B': cost.defaultRadius,
      'measured radii B': cost.measuredRadii,
      'extra %': extraPercent(cost),
      'on the socket B': cost.onSocket,
      'worst vertex when sent mm': cost.worstMm,
    }));
    const note =
      'The 72-bone mannequin at 30 Hz and 1 mm, ordered delivery, published in its bind pose. The first two columns ' +
      'are pose packets: the same poses with a 3 cm radius on every bone, and as the plugin sends them. "On the ' +
      'socket" is all that `send` is given, less the rig, which goes once. Vertices are skinned by three at both ' +
      `ends, at up to ${CHECKED_FRAMES} sent frames of each clip.`;

    progress('bundling');
    return {
      tables: [
        { title: 'Bytes an update', rows, note },
        {
          title: 'Size',
          rows: await measureBundles(),
          note: 'Bundled and minified by Vite, then gzipped, without three or React.',
        },
      ],
      targets: [
        {
          name: 'measured radii over the default, for the mean of the fixtures',
          unit: '%',
          measured: extraPercent(total),
          rule: '<=',
          limit: 15,
        },
        {
          name: 'worst vertex, at sent frames',
          unit: 'mm',
          measured: total.worstMm,
          rule: '<=',
          limit: 1000 * MAX_ERROR,
        },
      ],
    };
  },
};
