// The game's server side. `npm start` runs it in Node, and local play runs it in the page.
import type { Host, RelayAvatar, RelayPlayer } from 'posewire/relay';
import { BallPhysics, type Vector } from './ball-physics.js';
import { Bot, type Gaits } from './bot.js';
import { AddBots, Ball, Match, MAX_BOTS } from './rules.js';

/** Where a player's avatar stands, and how fast it has been going. */
interface Stride {
  readonly pose: Float32Array;
  before: Vector | undefined;
  feet: Vector | undefined;
  metresPerSecond: number;
}

/** Runs the game in every room of a host that was given `DECLARATIONS`. */
export function serveGame(host: Host, gaits: Gaits): void {
  host.on('room', (room) => {
    const match = room.world.spawn(Match, { blue: 0, amber: 0, bots: 0 });
    const physics = new BallPhysics();
    const ball = room.world.spawn(Ball, { position: physics.position });
    const strides = new WeakMap<RelayAvatar, Stride>();
    const bots: Bot[] = [];
    let kicker: RelayPlayer | undefined;

    room.onMessage(AddBots, ({ count }) => {
      match.state.bots = Math.max(0, Math.min(MAX_BOTS, bots.length + count));
      while (bots.length < match.state.bots) bots.push(new Bot(room, gaits, bots.length));
      for (const bot of bots.splice(match.state.bots)) bot.remove();
    });

    room.on('tick', (seconds, timeMs) => {
      if (room.players.size === 0) return;
      for (const bot of bots) bot.animate(timeMs);
      for (const player of room.players.values()) {
        for (const avatar of player.avatars) {
          const { before, feet, metresPerSecond } = follow(strides, avatar, seconds);
          if (before && feet && physics.sweep(before, feet, metresPerSecond)) kicker = player;
        }
      }

      const goal = physics.step(seconds);
      if (!goal) return;
      match.state[goal] = (match.state[goal] + 1) % 100;
      room.chat(`${kicker?.name ?? 'Somebody'} scored in the ${goal} goal.`);
      physics.reset();
      ball.teleport();
    });
  });
  // An opened room outlasts its last player, so the score and the bots survive a change of transport.
  host.open('lobby');
}

/** The server has every player's newest pose, so pushing the ball takes no message of its own. */
function follow(strides: WeakMap<RelayAvatar, Stride>, avatar: RelayAvatar, seconds: number): Stride {
  let stride = strides.get(avatar);
  if (stride?.pose.length !== avatar.rig.poseLength) {
    stride = { pose: new Float32Array(avatar.rig.poseLength), before: undefined, feet: undefined, metresPerSecond: 0 };
    strides.set(avatar, stride);
  }
  if (!avatar.readPose(stride.pose)) return stride;

  // The first bone is the published object, in world space.
  const feet = { x: stride.pose[0]!, y: stride.pose[1]!, z: stride.pose[2]! };
  const before = (stride.before = stride.feet ?? feet);
  // Poses do not arrive one to a tick, so a single step says little.
  stride.metresPerSecond += 0.3 * (Math.hypot(feet.x - before.x, feet.z - before.z) / seconds - stride.metresPerSecond);
  stride.feet = feet;
  return stride;
}
