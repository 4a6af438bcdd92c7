import { Lobby, type LobbySettings, type Player } from '../../bench/playout/lobby.js';
import { blendPoses, defineRig, type Rig } from '../../src/pose/index.js';
import type { BroadcastRoomOptions, Parent, PublishOptions, RemoteAvatar } from '../../src/room/index.js';

export const FRAME_MS = 1000 / 60;
export const JITTERY = { latencyMs: 100, jitterMs: 30, loss: 0.05 };

/** A chain of bones. Rigs with different tags have different hashes. */
export function chain(bones = 3, tag = 'bone'): Rig {
  const names = Array.from({ length: bones }, (_, bone) => `${tag}${bone}`);
  const rest = names.flatMap((_, bone) => [Math.sin(bone) / 50, 0.1 + Math.cos(bone) / 50, 0, 0, 0, 0, 1]);
  return defineRig({
    names,
    parents: names.map((_, bone) => (bone % 8 === 0 ? Math.min(0, bone - 1) : bone - 1)),
    rest,
  });
}

/** A pose whose root is at `x`, and whose every bone turns with `x`. */
export function poseAt(rig: Rig, x: number) {
  const pose = rig.rest.slice();
  pose[0] = x;
  for (let bone = 0; bone < rig.boneCount; bone++) {
    const angle = Math.sin(x + bone) / 4;
    pose.set([0, 0, Math.sin(angle), Math.cos(angle)], 7 * bone + 3);
  }
  return pose;
}

/** Has a player publish an avatar that follows `path`: by default a metre a second, so `x` tells the time. */
export function walk(player: Player, options: PublishOptions & { rig?: Rig } = {}) {
  const { rig = chain(), ...publishOptions } = options;
  const walker = {
    me: player.room.publish(rig, publishOptions),
    rig,
    path: (timeMs: number) => timeMs / 1000,
    parent: null as Parent,
  };
  const before = player.capture;
  player.capture = (nowMs) => {
    before(nowMs);
    if (walker.me.isDue(nowMs)) walker.me.send(poseAt(walker.rig, walker.path(nowMs)), nowMs, walker.parent);
  };
  return walker;
}

/** Samples every avatar each frame, as a game would, and writes down what happens. */
export function watch(player: Player) {
  const shown: ReturnType<typeof show>[] = [];
  const log: string[] = [];
  const errors: (Error & { code: string })[] = [];
  const { room } = player;
  room.on('join', () => log.push('join'));
  room.on('leave', () => log.push('leave'));
  room.on('change', (_, what) => log.push(what));
  room.on('event', (_, name) => log.push(`event ${name}`));
  room.on('error', (error) => errors.push(error));
  player.render = (nowMs) => room.avatars.forEach((avatar) => shown.push(show(avatar, nowMs)));
  return {
    shown,
    log,
    errors,
    get last() {
      return shown.at(-1)!;
    },
    get avatar() {
      return [...room.avatars.values()][0]!;
    },
    since: (nowMs: number) => shown.filter((frame) => frame.nowMs >= nowMs),
  };
}

function show(avatar: RemoteAvatar, nowMs: number) {
  const { from, to, ...rest } = avatar.sample(nowMs);
  const pose = new Float32Array(avatar.rig.poseLength);
  blendPoses(avatar.rig, from, to, rest.amount, pose);
  return { ...rest, id: avatar.id, nowMs, pose, x: pose[0]! };
}

/** The speed between each shown frame and the next, in metres a second. */
export function speeds(frames: readonly { x: number; nowMs: number }[]) {
  return frames.slice(1).map((frame, at) => (1000 * (frame.x - frames[at]!.x)) / (frame.nowMs - frames[at]!.nowMs));
}

/** One player who walks and one who watches. */
export function pair(
  settings: LobbySettings = {},
  publishOptions: Parameters<typeof walk>[1] = {},
  roomOptions: Partial<BroadcastRoomOptions> = {},
) {
  const lobby = new Lobby({ conditions: { latencyMs: 40 }, ...settings });
  const sender = lobby.join(roomOptions);
  const receiver = lobby.join();
  return { lobby, sender, receiver, walker: walk(sender, publishOptions), view: watch(receiver) };
}

/** Collects a player's packets, and lets them through while `open`. */
export function tap(player: Player) {
  const wire = { packets: [] as Uint8Array[], open: true };
  player.onSend = (packet) => {
    wire.packets.push(packet);
    return wire.open;
  };
  return wire;
}

export const SEEDS = [1, 2, 3, 4, 5];
