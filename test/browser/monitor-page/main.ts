import { defineRig } from 'posewire/codec';
import { createMonitor } from 'posewire/monitor';
import { createConnection } from 'posewire/net';
import { createBroadcastRoom } from 'posewire/room';

/** A real room, in which a friend's avatar moves. */
function liveRoom(name: string) {
  const room = createBroadcastRoom({ send: (bytes) => queueMicrotask(() => friend.receive(bytes, performance.now())) });
  const friend = createBroadcastRoom({ send: (bytes) => room.receive(bytes, performance.now()) });
  const rig = defineRig({ names: ['root'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] });
  const avatar = friend.publish(rig, { meta: { name } });
  setInterval(() => {
    const nowMs = performance.now();
    if (avatar.isDue(nowMs)) avatar.send(Float32Array.of(Math.sin(nowMs / 300), 0, 0, 0, 0, 0, 1), nowMs);
    friend.update(nowMs);
    room.update(nowMs);
  }, 16);
  return room;
}

/** Figures that are known exactly, and a count of how often they were read. */
function steadyRoom(avatarCount: number) {
  const avatars = Array.from({ length: avatarCount }, (_, at) => ({
    id: `id${at}`,
    peer: `peer${at}`,
    meta: at === 0 ? { name: 'Ada' } : {},
    get stats() {
      return { bytes: (at === 0 ? 3 : 1) * performance.now(), delayMs: at === 0 ? 90 : 60 };
    },
  }));
  return {
    reads: 0,
    avatars: new Map(avatars.map((avatar) => [avatar.id, avatar])),
    players: new Map([['peer1', { name: 'Bo' }]]),
    get stats() {
      this.reads++;
      const flow = (received: number, sent: number) => ({
        received: (received * performance.now()) / 1000,
        sent: (sent * performance.now()) / 1000,
      });
      const channels = { poses: flow(5000, 1500), headers: flow(400, 200), unused: flow(0, 0) };
      return { packets: flow(30, 20), channels, roundTripMs: 48, jitterMs: 3.5, loss: 0.02, refused: { stale: 3 } };
    },
  };
}

const connection = () => createConnection({ role: 'client', link: { ordered: true, send() {} } });

Object.assign(window, { createMonitor, liveRoom, steadyRoom, connection });
