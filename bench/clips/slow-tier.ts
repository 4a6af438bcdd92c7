import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { Network } from '../links/network.js';
import { percentile } from '../statistics.js';
import { createGauge, type Model, Player } from './player.js';

const [WARM_UP_MS, RUN_MS] = [8000, 20_000];

/**
 * A steady jogger, seen through a relay that passes on one pose in eight. The error is of the limbs, relative to the
 * root, at the moment of the jogger's run that the shown root has reached: the relay's clock is not the sender's.
 */
export function runSlowTier(
  model: Model,
  withMixer: boolean,
): { 'poses/s': number; 'median mm': number; 'p99 mm': number } {
  const network = new Network('relay', { priority: () => 1 / 8 });
  const shown = clone(model.scene);
  const sender = network.join();
  network.join({ make: () => shown });
  const [player, truth] = [0, 1].map(() => new Player(model, { seed: 1, gait: 'run' })) as [Player, Player];
  sender.sync.publish(player.object, withMixer ? { mixer: player.mixer } : {});
  const move = (seconds: number): void => player.advanceTo(player.timeMs + 1000 * seconds);
  network.run(WARM_UP_MS, move);

  const posesSent = (): number => network.hosts[0]!.stats.poses.sent;
  const posesBefore = posesSent();
  const gauge = createGauge(truth.object, shown, true);
  const errors: number[] = [];
  network.run(RUN_MS, move, () => {
    truth.advanceTo(player.timeMs - (1000 * (player.object.position.z - shown.position.z)) / player.speed);
    errors.push(gauge());
  });
  const [median, p99] = [0.5, 0.99].map((share) => 1000 * percentile(errors, share));
  return { 'poses/s': (1000 * (posesSent() - posesBefore)) / RUN_MS, 'median mm': median!, 'p99 mm': p99! };
}
