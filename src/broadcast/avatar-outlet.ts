import { encodePoseMessage, isExtended, type PublisherOutlet } from '../avatar/index.js';
import type { ClipPacer } from './clip-pacer.js';
import type { Congestion } from './congestion.js';
import type { Outbox } from './outbox.js';
import { goodbye } from './packet-format.js';
import type { ResourceSender } from './resource-sender.js';

/** The parts of a room that a publisher's messages pass through. */
interface OutletParts {
  readonly outbox: Outbox;
  readonly resources: ResourceSender;
  readonly pacer: ClipPacer;
  readonly congestion: Congestion;
}

/** Frames a publisher's messages for one tick of a broadcast room. */
export function createOutlet({ outbox, resources, pacer, congestion }: OutletParts, nowMs: number): PublisherOutlet {
  return {
    describe(slot, { description, bytes, isNew, rig, replaces }) {
      const message = { kind: 'description', slot, body: bytes, extended: isExtended(description) } as const;
      if (isNew) outbox.addNews(message, nowMs);
      else outbox.add(message);
      // Everyone watching needs an avatar's new rig, and would see it freeze for the round trip of asking.
      if (replaces && replaces.rigHash !== rig.hash) resources.request(rig, nowMs);
      const clip = description.clips?.at(-1);
      if (clip !== undefined && clip !== replaces?.clips?.at(-1)) pacer.onListed(clip, nowMs);
    },
    pose(slot, message, told) {
      outbox.add({ kind: 'pose', slot, body: encodePoseMessage(message), extended: isExtended(told) });
      congestion.onPoseSent(message.wireTime, nowMs);
    },
    event: (slot, body, told) => outbox.addNews({ kind: 'event', slot, body, extended: isExtended(told) }, nowMs),
    remove: (slot, told) => outbox.addNews({ ...goodbye(slot), extended: isExtended(told) }, nowMs),
  };
}
