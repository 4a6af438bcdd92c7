import { encodePoseMessage, type PublisherOutlet } from '../avatar/index.js';
import type { Outbox } from './outbox.js';
import { goodbye } from './packet-format.js';
import type { RigSender } from './rig-sender.js';

/** Frames a publisher's messages for one tick of a broadcast room. */
export function createOutlet(outbox: Outbox, rigSender: RigSender, nowMs: number): PublisherOutlet {
  return {
    describe(slot, { bytes, isNew, rig, replaces }) {
      const message = { kind: 'description', slot, body: bytes } as const;
      if (isNew) outbox.addNews(message, nowMs);
      else outbox.add(message);
      // Everyone watching needs an avatar's new rig, and would see it freeze for the round trip of asking.
      if (replaces && replaces.rigHash !== rig.hash) rigSender.request(rig, nowMs);
    },
    pose: (slot, message) => outbox.add({ kind: 'pose', slot, body: encodePoseMessage(message) }),
    event: (slot, body) => outbox.addNews({ kind: 'event', slot, body }, nowMs),
    remove: (slot) => outbox.addNews(goodbye(slot), nowMs),
  };
}
