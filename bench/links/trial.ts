import { Bone, Group, type Object3D } from 'three';
import { loadFixture } from '../../fixtures/index.js';
import { mean, percentile } from '../statistics.js';
import { type Gamer, type JoinOptions, Network, type RoomKind } from './network.js';

const { rig, frames } = loadFixture('leaps');
const FRAME_MS = 1000 / 60;
/** An avatar at this share of its rate counts as at full rate. */
const FULL_SHARE = 0.9;

/** A 72-bone skeleton with nothing to draw. */
function createSkeleton(): Group & { bones: Bone[] } {
  const bones = rig.names.map((name) => Object.assign(new Bone(), { name }));
  const root = Object.assign(new Group(), { bones });
  bones.forEach((bone, index) => (bones[rig.parents[index]!] ?? root).add(bone));
  pose(bones, rig.rest);
  return root;
}

function pose(bones: readonly Object3D[], frame: Float32Array): void {
  bones.forEach((bone, index) => {
    bone.position.fromArray(frame, 7 * index);
    bone.quaternion.fromArray(frame, 7 * index + 3);
  });
}

/** What one player saw of another over a while. */
export interface Sight {
  /** How old the pose on screen was. */
  readonly medianAgeMs: number;
  readonly worstAgeMs: number;
  /** The share of frames in which the avatar stood still. */
  readonly frozenShare: number;
  /** Poses a second, of each avatar. */
  readonly rate: number;
  /** From the start until every later second had the full rate. Infinity if the last did not. */
  readonly fullRateAfterMs: number;
}

/** Performers who play a capture and walk along x at a metre a second, so that x tells a pose's age. */
export class Trial {
  readonly network: Network;
  readonly #bodies: (Group & { bones: Bone[] })[] = [];

  constructor(kind: RoomKind, seed = 1) {
    this.network = new Network(kind, { seed, fullRateMetres: Infinity });
  }

  /** A player who publishes `count` performers, and sees only the roots of others. */
  join(count: number, options: JoinOptions = {}): Gamer & { ids: string[] } {
    const gamer = this.network.join({ make: () => new Group(), mask: [], ...options });
    const ids = Array.from(
      { length: count },
      () => gamer.sync.publish(this.#bodies[this.#bodies.push(createSkeleton()) - 1]!).id,
    );
    return Object.assign(gamer, { ids });
  }

  run(durationMs: number, look?: () => void): void {
    const { network } = this;
    const move = (): void =>
      this.#bodies.forEach((body, index) => {
        pose(body.bones, frames[(Math.floor(network.nowMs * 0.03) + 37 * index) % frames.length]!);
        body.position.x = network.nowMs / 1000;
      });
    network.run(durationMs, move, look);
  }

  /** Runs for `durationMs`, and says what each viewer saw of the avatars with these ids. */
  watch(durationMs: number, ids: readonly string[], ...viewers: Gamer[]): Sight[] {
    const { network } = this;
    const startMs = network.nowMs;
    const logs = viewers.map((viewer) => {
      const log = { viewer, ages: [] as number[], arrivals: [] as number[], frozen: 0, lastX: NaN };
      const stop = viewer.sync.room.on(
        'pose',
        ({ id }) => ids.includes(id) && log.arrivals.push(network.nowMs - startMs),
      );
      return Object.assign(log, { stop });
    });
    this.run(durationMs, () => {
      for (const log of logs) {
        const x = log.viewer.shown(ids.at(-1)!)?.position.x ?? 0;
        log.ages.push(network.nowMs - 1000 * x);
        if (Math.abs(x - log.lastX) < FRAME_MS / 10_000) log.frozen++;
        log.lastX = x;
      }
    });
    return logs.map(({ ages, arrivals, frozen, stop }) => {
      stop();
      const isFull = (fromMs: number): boolean =>
        arrivals.filter((atMs) => atMs > fromMs && atMs <= fromMs + 1000).length >= FULL_SHARE * 30 * ids.length;
      let fullRateAfterMs = Infinity;
      for (let fromMs = durationMs - 1000; fromMs >= 0 && isFull(fromMs); fromMs -= 100) fullRateAfterMs = fromMs;
      return {
        medianAgeMs: percentile(ages, 0.5),
        worstAgeMs: Math.max(...ages),
        frozenShare: frozen / ages.length,
        rate: (1000 * arrivals.length) / durationMs / ids.length,
        fullRateAfterMs,
      };
    });
  }
}

/** Bytes a second over `wires` while `during` runs. */
export function measureRate(network: Network, wires: readonly { bytes: number }[], during: () => void): number {
  const [startMs, before] = [network.nowMs, mean(wires.map(({ bytes }) => bytes))];
  during();
  return (1000 * (mean(wires.map(({ bytes }) => bytes)) - before)) / (network.nowMs - startMs);
}
