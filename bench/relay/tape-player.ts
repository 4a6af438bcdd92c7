import type { Rig } from 'posewire/codec';
import { type Connection, createConnection, type Link } from 'posewire/net';
import { encodeDescription } from '../../src/avatar/messages.js';
import { BundleWriter, encodeEntry } from '../../src/hosted/bundle.js';
import { attemptOf, encodeRecord, HOSTED_VERSION, resourceRecords, SECRET_BYTES } from '../../src/hosted/records.js';
import { type LaneListener, RoomLanes } from '../../src/hosted/room-lanes.js';
import { wrapTime } from '../../src/playout/index.js';
import { RATE } from './scenario.js';
import type { Tape } from './tape.js';

/** A tape cannot skip poses as an encoder does, so its connection puts up with this much delay and never backs off. */
const PATIENCE_MS = 600_000;

const bundles = new BundleWriter();
const ignore = (): true => true;

/** A real connection to a relay, with its pings and acks, that sends a tape and decodes no pose. */
export class TapePlayer {
  readonly connection: Connection;
  /** Hears what the relay sends. */
  listener: Partial<Pick<LaneListener, 'onBundle' | 'onRecord'>> = {};
  readonly #lanes: RoomLanes;
  readonly #tape: Tape;

  constructor(link: Link, index: number, rig: Rig, tape: Tape) {
    const secret = crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
    const greeting = encodeRecord('hello', { secret, attempt: attemptOf(1), room: 'lobby', name: `bot ${index}` });
    this.#tape = tape;
    this.connection = createConnection({
      role: 'client',
      link,
      hello: Uint8Array.of(HOSTED_VERSION, ...greeting),
      maxPacketBytes: 65_000,
      timeoutMs: Infinity,
      ownDelayMs: () => PATIENCE_MS,
    });
    const lanes = (this.#lanes = new RoomLanes(this.connection, {
      onBundle: (bundle, nowMs) => this.listener.onBundle?.(bundle, nowMs) ?? true,
      onRecord: (record, nowMs) => {
        this.listener.onRecord?.(record, nowMs);
        if (record.kind !== 'askResource') return;
        for (const part of tape.clips?.resources.get(record.hash) ?? []) lanes.sendRecord(part);
      },
      onDelivered: ignore,
      onAsset: ignore,
      refuse: ignore,
    }));
    this.connection.on('open', () => {
      if (tape.clips) return;
      const description = { revision: 1, stream: 1, rigHash: rig.hash, rate: RATE, parent: null, meta: { index } };
      for (const record of resourceRecords(rig)) lanes.sendRecord(record);
      lanes.sendRecord(encodeRecord('describe', { slot: 0, description: encodeDescription(description) }));
    });
  }

  send(frame: number, nowMs: number): void {
    const { clips, packets } = this.#tape;
    bundles.begin(this.#lanes, nowMs);
    for (const sent of clips?.ticks[frame] ?? [{ still: false, teleports: 0, revision: 1, packet: packets[frame]! }]) {
      if (sent instanceof Uint8Array) this.#lanes.sendRecord(sent);
      else bundles.add(encodeEntry(0, { ...sent, wireTime: wrapTime(nowMs) }, sent.packet));
    }
    bundles.end();
    this.connection.flush(nowMs);
  }
}
