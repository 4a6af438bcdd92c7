import { createPoseSync } from 'posewire';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { fastestMicroseconds } from '../timing.js';
import { FRAME_MS, type Model, Player } from './player.js';

/** Long enough for every avatar to have joined, and for every clip to have travelled. */
const JOIN_FRAMES = 600;
const [ROUNDS, FRAMES] = [15, 40];

/**
 * One frame of a screen that shows `count` players, from their packets to their bones, against the same players' own
 * mixers. The packets are made beforehand, so that only receiving is timed.
 */
export function timeCrowd(
  model: Model,
  count: number,
): { avatars: number; 'posewire ms': number; 'mixers ms': number; ratio: number } {
  let nowMs = 0;
  const clock = (): number => nowMs;
  const arrivals: [Uint8Array, number][][] = [];
  const asks: Uint8Array[] = [];
  const receiver = createPoseSync({ clock, send: (bytes) => void asks.push(bytes), spawn: () => clone(model.scene) });
  const players = Array.from({ length: count }, (_, seed) => new Player(model, { seed }));
  const senders = players.map(({ object, mixer }, peer) => {
    const sender = createPoseSync({
      clock,
      spawn: () => undefined,
      send: (bytes) => void arrivals.at(-1)!.push([bytes, peer]),
    });
    sender.publish(object, { mixer });
    return sender;
  });

  const send = (): void => {
    const frame = arrivals.push([]) - 1;
    nowMs = FRAME_MS * frame;
    for (const ask of asks.splice(0)) for (const sender of senders) sender.receive(ask, 'receiver');
    senders.forEach((sender, peer) => {
      // Half of the peers send on even frames and half on odd ones.
      if ((frame + peer) % 2) return;
      players[peer]!.advanceTo(nowMs);
      sender.update();
    });
  };
  let shown = 0;
  const show = (): void => {
    nowMs = FRAME_MS * shown;
    for (const [bytes, peer] of arrivals[shown++]!) receiver.receive(bytes, peer);
    receiver.update();
  };
  for (let frame = 0; frame < JOIN_FRAMES; frame++) {
    send();
    show();
  }
  if (receiver.avatars.size < count) throw new Error(`only ${receiver.avatars.size} of ${count} avatars joined`);
  for (let frame = 0; frame < ROUNDS * FRAMES; frame++) send();

  // The mixers play the same stretch of time as is shown, so that as many of them are in a cross-fade.
  const locals = players.map((_, seed) => new Player(model, { seed }));
  let played = JOIN_FRAMES;
  const play = (): void => {
    played++;
    for (const local of locals) local.advanceTo(FRAME_MS * played);
  };
  play();
  const repeat = (frame: () => void) => (): void => {
    for (let left = FRAMES; left > 0; left--) frame();
  };
  const { posewire, mixers } = fastestMicroseconds({ posewire: repeat(show), mixers: repeat(play) }, ROUNDS);
  return {
    avatars: count,
    'posewire ms': posewire / FRAMES / 1000,
    'mixers ms': mixers / FRAMES / 1000,
    ratio: posewire / mixers,
  };
}
