import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { createRandom } from '../../src/base/index.js';
import { Network } from '../links/network.js';
import { percentile } from '../statistics.js';
import { createGauge, FRAME_MS, type Model, Player, type Script } from './player.js';

/** Long enough for the rig and every clip to have travelled. The player's first gaits come in this time. */
const WARM_UP_MS = 20_000;

export interface Figures {
  'B/s': number;
  'packets/s': number;
  'median mm': number;
  'p99 mm': number;
  'once B': number;
}

export interface Run {
  readonly script: Script;
  readonly seconds: number;
  readonly rate: number;
  /** How early or late each frame may come. */
  readonly jitterMs?: number;
}

function figuresOf({ seconds }: Run, bytes: number, packets: number, errors: number[]): Figures {
  const [median, p99] = [0.5, 0.99].map((share) => 1000 * percentile(errors, share));
  return { 'B/s': bytes / seconds, 'packets/s': packets / seconds, 'median mm': median!, 'p99 mm': p99!, 'once B': 0 };
}

/** One player watched by another in a broadcast room, each 20 ms from the server. */
export function runBroadcast(model: Model, run: Run, withMixer: boolean): Figures {
  const network = new Network('broadcast');
  const random = createRandom(run.script.seed);
  const shown = clone(model.scene);
  const startMs = network.nowMs;
  let stampMs = startMs;
  const sender = network.join({ rate: run.rate, clock: () => stampMs });
  const receiver = network.join({ make: () => shown });
  const [player, truth] = [new Player(model, run.script), new Player(model, run.script)];
  const { id } = sender.sync.publish(player.object, withMixer ? { mixer: player.mixer } : {});
  const move = (): void => {
    stampMs = network.nowMs + (run.jitterMs ?? 0) * (2 * random() - 1);
    player.advanceTo(stampMs - startMs);
  };
  network.run(WARM_UP_MS, move);

  const { bytes, packets } = sender.up;
  const gauge = createGauge(truth.object, shown);
  const errors: number[] = [];
  network.run(1000 * run.seconds, move, () => {
    truth.advanceTo(receiver.sync.avatars.get(id)!.timeMs - startMs);
    errors.push(gauge());
  });
  const figures = figuresOf(run, sender.up.bytes - bytes, sender.up.packets - packets, errors);
  return { ...figures, 'once B': sender.sync.room.stats.channels.rigs!.sent };
}

/**
 * What a game's author would write instead: while the player moves, a time, a place to the millimetre and a heading in
 * 10 bytes, and 3 more for a change of clip and its moment. It has no header, and says nothing of whose state it is.
 * The receiver plays the same cross-fades on a mixer of its own, and interpolates the root.
 */
export function runHandWritten(model: Model, run: Run): Figures {
  const [player, truth, shown] = [0, 1, 2].map(() => new Player(model, run.script)) as [Player, Player, Player];
  const gauge = createGauge(truth.object, shown.object);
  const read = (): number[] => {
    const { position, rotation } = player.object;
    const headingStep = (2 * Math.PI) / 65_536;
    return [
      Math.round(1000 * position.x) / 1000,
      Math.round(1000 * position.z) / 1000,
      Math.round(rotation.y / headingStep) * headingStep,
    ];
  };
  const intervalMs = 1000 / run.rate;
  const errors: number[] = [];
  let [bytes, packets] = [0, 0];
  for (let tick = 1; tick * intervalMs <= WARM_UP_MS + 1000 * run.seconds; tick++) {
    const [from, gait] = [read(), player.gait];
    player.advanceTo(tick * intervalMs);
    const to = read();
    if (tick * intervalMs <= WARM_UP_MS) continue;
    const size = (to.some((value, k) => value !== from[k]) ? 10 : 0) + (gait === player.gait ? 0 : 3);
    bytes += size;
    packets += Math.sign(size);
    for (let sinceMs = FRAME_MS / 3; sinceMs < intervalMs; sinceMs += FRAME_MS) {
      for (const each of [truth, shown]) each.advanceTo((tick - 1) * intervalMs + sinceMs);
      const [x, z, heading] = from.map((value, k) => value + ((to[k]! - value) * sinceMs) / intervalMs);
      shown.object.position.set(x!, 0, z!);
      shown.object.rotation.y = heading!;
      errors.push(gauge());
    }
  }
  return figuresOf(run, bytes, packets, errors);
}
