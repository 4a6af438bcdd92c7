import { createPoseSync } from 'posewire';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { fastestMicroseconds } from '../timing.js';
import { FRAME_MS, GAITS, type Model, Player } from './player.js';

/** Long enough for every avatar to have joined, and for every clip to have travelled. */
const JOIN_FRAMES = 600;
const [ROUNDS, FRAMES] = [15, 40];

/**
 * One frame of a screen that shows `count` players, from their packets to their bones, against as many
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

  // Nothing is timed but the mixers, each of which starts a cross-fade every two seconds.
  const locals = players.map((_, seed) => {
    const local = new Player(model, { seed });
    // Each binds all its clips before the next is made. Its objects then lie together in memory.
    for (let fade = 1; fade <= 3 + (seed % 3); fade++) {
      local.fadeTo(GAITS[fade % 3]!);
      local.mixer.update(1);
    }
    return local;
  });
  let played = 0;
  const play = (): void => {
    played++;
    locals.forEach((local, seed) => {
      if ((played + 7 * seed) % 120 === 0) local.fadeTo(GAITS[(GAITS.indexOf(local.gait) + 1) % 3]!);
      local.mixer.update(FRAME_MS / 1000);
    });
  };
  while (played < JOIN_FRAMES) play();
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
