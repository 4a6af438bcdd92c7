import type { Announcement, Description, PoseMessage, Publisher, PublisherOutlet } from '../avatar/index.js';
import { TokenBucket } from '../base/index.js';
import { packetSequence } from '../codec/index.js';
import type { Rig } from '../pose/index.js';
import { type BundleSink, BundleWriter, encodeEntry } from './bundle.js';
import { costOfPose, encodeRecord, resourceRecords, type RoomRecord } from './records.js';

/** Rigs and clips wait while this much is undelivered, since together they can be more than a connection may queue. */
export const RESOURCE_BACKLOG_BYTES = 0x2_0000;

/** Where a sender's avatars go: poses in bundles, and the rest in records. */
export interface AvatarLink extends BundleSink {
  sendRecord(record: Uint8Array): void;
  /** The records that have not been delivered yet. */
  readonly queuedRecordBytes?: number;
}

/** A pose that is on its way to the host. */
interface Upload {
  readonly slot: number;
  readonly stream: number;
  readonly sequence: number;
}

/** Frames a publisher's messages for a host. */
export class Uplink implements PublisherOutlet {
  /** The host's limit on poses. While it is in debt no avatar sends, so all slow down alike. */
  readonly quota = new TokenBucket(Infinity, 1);
  readonly #publisher: Publisher;
  readonly #link: AvatarLink;
  /** The clips that the host has asked for. One goes at each send, while the link has room. */
  readonly #asked = new Set<number>();
  readonly #writer = new BundleWriter<Upload>();

  constructor(publisher: Publisher, link: AvatarLink) {
    this.#publisher = publisher;
    this.#link = link;
  }

  /** Keeps a little under the host's limit, since a link can bunch up what was sent evenly. */
  limitPoses(perSecond: number): void {
    this.quota.resize(0.95 * perSecond, 0.1 * perSecond);
  }

  /** Sends what the publisher has waiting. */
  send(nowMs: number): void {
    this.#writer.begin(this.#link, nowMs);
    this.#publisher.sendTo(this, nowMs);
    this.#writer.end();
    const [hash] = this.#asked;
    if (hash === undefined || (this.#link.queuedRecordBytes ?? 0) >= RESOURCE_BACKLOG_BYTES) return;
    this.#asked.delete(hash);
    const resource = this.#publisher.find(hash);
    if (resource) for (const record of resourceRecords(resource)) this.#link.sendRecord(record);
  }

  /** Takes the token of a bundle that has been delivered. */
  acknowledge(token: unknown): void {
    for (const { slot, stream, sequence } of token as Upload[]) this.#publisher.acknowledge(slot, stream, sequence);
  }

  /** Takes a record if it is the host's word on one of the publisher's avatars, and says whether it was. */
  takeRecord(record: RoomRecord): boolean {
    if (record.kind === 'refresh') this.#publisher.refresh(record.slot);
    else if (record.kind === 'clipReady') this.#publisher.setClipUsable(record.hash, -Infinity, record.slot);
    else if (record.kind !== 'askResource') return false;
    else if (this.#publisher.find(record.hash)) this.#asked.add(record.hash);
    return true;
  }

  describe(slot: number, { bytes, rig, replaces }: Announcement): void {
    // The poses before a description must not be overtaken by it.
    if (replaces) this.#writer.flush();
    const hostHasRig = replaces?.rigHash === rig.hash || this.#publisher.find(rig.hash);
    if (!hostHasRig) for (const record of resourceRecords(rig)) this.#link.sendRecord(record);
    this.#link.sendRecord(encodeRecord('describe', { slot, description: bytes }));
  }

  pose(slot: number, message: PoseMessage, { stream }: Description, rig: Rig): void {
    this.quota.spend(costOfPose(rig));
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
