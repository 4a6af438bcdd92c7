import { createPoseSync, type PoseSync, type PoseSyncOptions } from 'posewire';
import type { RemoteAvatar, Room } from 'posewire/room';
import type { Object3D } from 'three';

/** A sender, and a screen that shows each of its frames as it was sent, with no playout in between. */
export interface SentFrames {
  readonly sender: PoseSync;
  /** Sends one frame at 30 Hz and shows it. Says how many bytes went to the socket, and whether a pose came of them. */
  step(): { bytes: number; arrived: boolean };
}

/** Joins a sender to a second plugin through real packets and a real room, less that room's jitter buffer. */
export function showSentFrames(shown: Object3D, options: Partial<PoseSyncOptions> = {}): SentFrames {
  let nowMs = 0;
  let bytes = 0;
  let arrived = false;
  const clock = (): number => nowMs;
  const spawn = (): undefined => undefined;
  const send = (packet: Uint8Array): void => {
    bytes += packet.length;
    toReceiver.push(packet);
  };
  const toReceiver: Uint8Array[] = [];
  const sender = createPoseSync({ ...options, clock, spawn, send });
  const receiver = createPoseSync({ ...options, clock, spawn, send: (packet) => sender.receive(packet) });

  let screen: PoseSync | undefined;
  const avatar: Partial<{ -readonly [Key in keyof RemoteAvatar]: RemoteAvatar[Key] }> = {};
  receiver.room.on('pose', ({ id, peer, meta, rig, pose, timeMs }) => {
    arrived = true;
    const from = pose.slice();
    const sample = {
      from,
      to: from,
      amount: 0,
      fromParent: null,
      toParent: null,
      timeMs,
      jumped: true,
      starved: false,
    };
    Object.assign(avatar, { id, peer, meta, rig, sample: () => sample });
    const room = { avatars: new Map([[id, avatar]]), on: () => () => {}, publish() {}, update() {} };
    screen ??= createPoseSync({ room: room as unknown as Room, clock, spawn: () => shown });
  });

  return {
    sender,
    step() {
      nowMs += 1000 / 30;
      bytes = 0;
      arrived = false;
      sender.update();
      for (const packet of toReceiver.splice(0)) receiver.receive(packet);
      receiver.update();
      screen?.apply();
      return { bytes, arrived };
    },
  };
}
