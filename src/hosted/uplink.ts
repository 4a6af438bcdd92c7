import type { Announcement, PoseMessage, Publisher, PublisherOutlet } from '../avatar/index.js';
import { packetSequence } from '../codec/index.js';
import { type BundleSink, BundleWriter, encodeEntry } from './bundle.js';
import { encodeRecord, rigRecords } from './records.js';

/** Where a sender's avatars go: poses in bundles, and the rest in records. */
export interface AvatarLink extends BundleSink {
  sendRecord(record: Uint8Array): void;
}

/** A pose that is on its way to the host. */
interface Upload {
  readonly slot: number;
  readonly stream: number;
  readonly sequence: number;
}

/** Frames a publisher's messages for a host. */
export class Uplink implements PublisherOutlet {
  readonly #publisher: Publisher;
  readonly #link: AvatarLink;
  readonly #writer = new BundleWriter<Upload>();

  constructor(publisher: Publisher, link: AvatarLink) {
    this.#publisher = publisher;
    this.#link = link;
  }

  /** Sends what the publisher has waiting. */
  send(nowMs: number): void {
    this.#writer.begin(this.#link, nowMs);
    this.#publisher.sendTo(this, nowMs);
    this.#writer.end();
  }

  /** Takes the token of a bundle that has been delivered. */
  acknowledge(token: unknown): void {
    for (const { slot, stream, sequence } of token as Upload[]) this.#publisher.acknowledge(slot, stream, sequence);
  }

  describe(slot: number, { bytes, rig, replaces }: Announcement): void {
    // The poses before a description must not be overtaken by it.
    if (replaces) this.#writer.flush();
    const hostHasRig = replaces?.rigHash === rig.hash || this.#publisher.findRig(rig.hash);
    if (!hostHasRig) for (const record of rigRecords(rig)) this.#link.sendRecord(record);
    this.#link.sendRecord(encodeRecord('describe', { slot, description: bytes }));
  }

  pose(slot: number, message: PoseMessage, stream: number): void {
    const { packet } = message;
    this.#writer.add(encodeEntry(slot, message, packet), { slot, stream, sequence: packetSequence(packet) });
  }

  event(slot: number, event: Uint8Array): void {
    this.#link.sendRecord(encodeRecord('event', { slot, event }));
  }

  remove(slot: number): void {
    this.#link.sendRecord(encodeRecord('remove', { slot }));
  }
}
