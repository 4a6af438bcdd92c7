import { createEncoder, type EncoderOptions, type Pose, type Rig } from 'posewire/codec';
import { createRandom } from '../../src/base/index.js';

type Receive = (packet: Uint8Array) => { ok: true; sequence: number } | { ok: false; code: string };

/**
 * Encodes frames and hands the packets to `receive` over a link that loses some, and holds back and doubles others.
 * Acknowledgements take `ackFrames`, plus up to `ackJitter`, and are lost as often as packets are.
 */
export function sendFrames(rig: Rig, frames: readonly Pose[], options: EncoderOptions, link, receive: Receive) {
  const { seed = 1, loss = 0, lateness = 0, ackFrames = 0, ackJitter = 0, ackEvery = 1 } = link;
  const random = createRandom(seed);
  const encoder = link.encoder ?? createEncoder(rig, options);
  const due: (() => void)[][] = frames.map(() => []);
  const later = (frame: number, action: () => void) => due[Math.floor(frame)]?.push(action);

  function arrive(packet: Uint8Array, frame: number) {
    const result = receive(packet);
    if (!result.ok && result.code === 'missing-reference') encoder.requestKeyframe();
    if (!result.ok || options.delivery !== 'acked' || frame % ackEvery !== 0 || random() < loss) return;
    later(frame + ackFrames + random() * ackJitter, () => encoder.acknowledge(result.sequence));
  }

  frames.forEach((pose, frame) => {
    const packet = encoder.encode(pose);
    if (random() >= loss) arrive(packet, frame);
    if (random() < lateness) {
      const lateFrame = Math.ceil(frame + 80 * random() ** 3);
      later(lateFrame, () => arrive(packet, lateFrame));
    }
    for (const action of due[frame]) action();
  });
}

/** A packet's kind, with a planned packet's shape and a repeat's inner kind. */
export function packetShape(packet: Uint8Array): string {
  const kind = packet[0] % 4;
  if (kind < 2) return kind === 0 ? 'keyframe' : 'steady';
  if (kind === 3) return `repeat of ${packet[packet[2] < 128 ? 3 : 4] % 4 === 0 ? 'keyframe' : 'planned'}`;
  return packet[2] % 4 < 3 ? `shape ${packet[2] % 4}` : `shape 3, count ${packet[3] % 4}`;
}

/** Everything that `packetShape` can say. */
export const PACKET_SHAPES = new Set([
  'keyframe',
  'steady',
  'shape 0',
  'shape 1',
  'shape 2',
  'shape 3, count 2',
  'shape 3, count 3',
  'repeat of keyframe',
  'repeat of planned',
]);

/** The places where two poses differ, allowing a quaternion's components one float32 step at 1 and the rest nothing. */
export function poseDifferences(boneCount: number, actual: ArrayLike<number>, expected: ArrayLike<number>): string[] {
  const differences: string[] = [];
  for (let at = 0; at < Math.max(actual.length, expected.length); at++) {
    const allowed = at < 7 * boneCount && at % 7 >= 3 ? 2 ** -23 : 0;
    if (!(Math.abs(actual[at] - expected[at]) <= allowed)) differences.push(`[${at}] ${actual[at]} ≠ ${expected[at]}`);
  }
  return differences;
}
