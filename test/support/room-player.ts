import { defineRig } from 'posewire/codec';
import type { ConnectedRoom } from 'posewire/transport';

const rest = Float32Array.of(0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1);
const rig = defineRig({ names: ['hips', 'head'], parents: [-1, 0], rest });

/** Plays in a room, in Node or in a page: sways an avatar at a depth of its own, and notes what the room reports. */
export function follow(room: ConnectedRoom) {
  const avatar = room.publish(rig);
  const pose = rest.slice();
  const player = {
    room,
    depth: 0,
    disconnections: [] as { code: string; reason: string; retry: boolean }[],
    chat: [] as string[],
    left: [] as string[],
    /** The depth of each player's newest pose. */
    depths: new Map<string, number>(),
    names: () => [...room.players.values()].map(({ name }) => name).sort(),
    /** Steps back, and gives a check of whether another player has seen that. */
    step() {
      const depth = ++player.depth;
      return (other: { depths: Map<string, number> }) => Math.abs((other.depths.get(room.id) ?? 0) - depth) < 0.002;
    },
  };
  room.on('disconnect', (disconnection) => player.disconnections.push(disconnection));
  room.on('chat', (_, text) => player.chat.push(text));
  room.on('playerLeave', ({ name }) => player.left.push(name));
  room.on('pose', ({ peer, pose }) => player.depths.set(peer, pose[2]!));
  const frames = setInterval(() => {
    if (room.state === 'closed') return clearInterval(frames);
    const nowMs = performance.now();
    pose.set([Math.sin(nowMs / 300), 0, player.depth]);
    if (avatar.isDue(nowMs)) avatar.send(pose, nowMs);
    room.update(nowMs);
  }, 33);
  return player;
}
