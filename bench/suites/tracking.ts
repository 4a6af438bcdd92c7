import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Group, type Mesh, type Object3D, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { showSentFrames } from '../plugin/sent-frames.js';
import { worstVertexError } from '../plugin/vertex-error.js';
import type { Suite, Target } from '../suite.js';
import { createFace, createHandMesh, createTrackedHand, trackHand } from '../tracking/stand-ins.js';

/** `px py pz qx qy qz qw` in the world, for the head and for each hand's 25 joints. */
interface HandsFrame {
  readonly timeMs: number;
  readonly head: number[];
  readonly left: number[][];
  readonly right: number[][];
}

/** The rig and the first keyframe go in these frames, which are not counted. */
const OPENING_FRAMES = 10;
const ARKIT_SHAPES = 52;
/** How far a face's shapes together move a vertex. A Ready Player Me avatar's lips reach about the middle one. */
const REACHES_METRES = [0.01, 0.14, 1];

interface Cost {
  readonly bytes: number;
  readonly errorMm: number;
}

/** Sends `source` in each of the poses. `errorOf` says how far off `shown` is, in metres. */
function stream<Frame>(
  source: Object3D,
  shown: Object3D,
  frames: Frame[],
  pose: (frame: Frame) => void,
  errorOf: () => number,
): Cost {
  const { sender, step } = showSentFrames(shown);
  pose(frames[0]!);
  sender.publish(source);
  for (let frame = 0; frame < OPENING_FRAMES; frame++) step();
  let [bytes, worst] = [0, 0];
  for (const frame of frames) {
    pose(frame);
    const sent = step();
    bytes += sent.bytes;
    if (sent.arrived) worst = Math.max(worst, errorOf());
  }
  return { bytes: bytes / frames.length, errorMm: 1000 * worst };
}

function streamHands(runs: HandsFrame[][], hasMesh: boolean): Cost {
  const costs = runs.map((run) => {
    let due = run[0]!.timeMs;
    const frames = run.filter(({ timeMs }) => timeMs >= due && (due += 1000 / 30));
    const [head, left, right] = [new Group(), createTrackedHand(), createTrackedHand()];
    const shownHands = [createTrackedHand(), createTrackedHand()];
    for (const hand of hasMesh ? [left, right, ...shownHands] : []) hand.add(new Group().add(createHandMesh()));
    const pose = (frame: HandsFrame): void => {
      head.position.fromArray(frame.head);
      head.quaternion.fromArray(frame.head, 3).normalize();
      trackHand(left, frame.left);
      trackHand(right, frame.right);
    };
    const placeOf = (joint: Object3D): Vector3 => joint.localToWorld(new Vector3(0.03, 0, 0));
    const gaps = (): number[] =>
      [left, right].flatMap(({ joints }, side) =>
        Object.keys(joints).map((name) => placeOf(joints[name]!).distanceTo(placeOf(shownHands[side]!.joints[name]!))),
      );
    const [source, shown] = [new Group().add(head, left, right), new Group().add(new Group(), ...shownHands)];
    return stream(source, shown, frames, pose, () => Math.max(...gaps()));
  });
  const bytes = costs.reduce((sum, cost) => sum + cost.bytes, 0) / costs.length;
  return { bytes, errorMm: Math.max(...costs.map(({ errorMm }) => errorMm)) };
}

function streamFace(csv: string, meshes: number, reachMetres: number, differs = false): Cost {
  const [names, ...rows] = csv
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(',').slice(2, 2 + ARKIT_SHAPES));
  const face = createFace(meshes, names!, reachMetres);
  const shown = clone(face);
  const pose = (row: string[]): void =>
    face.children.forEach((mesh, at) => {
      (mesh as Mesh).morphTargetInfluences = row.map((value) => Number(value) * (differs && at === 1 ? 0.5 : 1));
    });
  return stream(face, shown, rows, pose, () => worstVertexError(face, shown));
}

export const suite: Suite = {
  about: 'tracked hands and faces through the plugin',
  async run({ motionDir }) {
    const read = (ending: string, start: RegExp): string | undefined =>
      (motionDir ? readdirSync(motionDir, { recursive: true, encoding: 'utf8' }) : [])
        .filter((file) => file.endsWith(ending))
        .map((file) => readFileSync(join(motionDir!, file), 'utf8'))
        .find((text) => start.test(text));
    const [json, csv] = [read('.json', /^\{\s*"joints"/), read('.csv', /^Timecode,BlendShapeCount/)];

    const hands = (json ? [false, true] : []).map((hasMesh) => {
      const { bytes, errorMm } = streamHands((JSON.parse(json!) as { runs: HandsFrame[][] }).runs, hasMesh);
      return { hands: hasMesh ? 'With a mesh in each' : 'Joints alone', 'B a packet': bytes, 'worst, mm': errorMm };
    });
    const faces = (csv ? REACHES_METRES : []).map((reach) => {
      const [one, five, odd] = [
        streamFace(csv!, 1, reach),
        streamFace(csv!, 5, reach),
        streamFace(csv!, 5, reach, true),
      ];
      return {
        'reach, m': reach,
        'one mesh, B': one.bytes,
        'five, B': five.bytes,
        times: five.bytes / one.bytes,
        'five, one differing, B': odd.bytes,
        'worst, mm': Math.max(one.errorMm, five.errorMm, odd.errorMm),
      };
    });

    const target = (name: string, unit: string, values: number[], limit: number): Target => {
      return { name, unit, measured: values.length > 0 ? Math.max(...values) : undefined, rule: '<=', limit };
    };
    const tables = [
      { title: 'A head and two WebXR hands', rows: hands, note: 'At 30 Hz and 1 mm. Error is 3 cm from each joint.' },
      { title: "ARKit's 52 blend shapes", rows: faces, note: 'Reach is how far the shapes together move a vertex.' },
    ];
    return {
      tables: tables.filter(({ rows }) => rows.length > 0),
      targets: [
        target(
          'a head and two hands',
          'B',
          hands.map((row) => row['B a packet']),
          100,
        ),
        target(
          'five meshes that share their shapes, over one',
          '×',
          faces.map(({ times }) => times),
          1.2,
        ),
        target(
          'the worst point',
          'mm',
          [...hands, ...faces].map((row) => row['worst, mm']),
          1,
        ),
      ],
    };
  },
};
