import { encodeRecord, type RoomLanes } from '../../hosted/index.js';
import type { Transfer } from '../../net/index.js';
import type { Counters } from '../counters.js';

/** A fetch waits this long for an asset that nobody has offered, since its offer may be on the way. */
const OFFER_WAIT_MS = 5000;
/** Assets that one player may be waiting for. */
const MAX_FETCHES = 1024;
/** The rest wait here, since a connection fails the transfers beyond its own limits. */
const MAX_RUNNING = 4;

/** An asset's bytes, `offered` while they have yet to come, or undefined when nobody owns it. */
type AssetLookup = (hash: string) => Uint8Array | 'offered' | undefined;

/** The assets that one player has asked for. Each fetch ends in its bytes or in a `missing` record. */
export class AssetDownloads {
  readonly #counters: Counters;
  readonly #lanes: RoomLanes;
  /** Until when each waits for an offer. */
  readonly #waiting = new Map<string, number>();
  readonly #running = new Map<string, Transfer>();

  constructor(counters: Counters, lanes: RoomLanes) {
    this.#counters = counters;
    this.#lanes = lanes;
  }

  get isIdle(): boolean {
    return this.#waiting.size + this.#running.size === 0;
  }

  /** A fetch of what is still running is a new one: the client has had the bytes, and its ack is late. */
  add(hash: string, nowMs: number): void {
    if (this.#waiting.has(hash)) return;
    if (this.#waiting.size < MAX_FETCHES) this.#waiting.set(hash, nowMs + OFFER_WAIT_MS);
    else this.#miss(hash, 'too-many-fetches', `a player may wait for ${MAX_FETCHES} assets at once`);
  }

  /** Stops the download of an asset that has been freed, or a slow client could hold it beyond every quota. */
  stop(hash: string): void {
    this.#running.get(hash)?.cancel();
  }

  update(nowMs: number, find: AssetLookup): void {
    for (const [hash, untilMs] of this.#waiting) {
      const found = find(hash);
      if (found instanceof Uint8Array && this.#running.size < MAX_RUNNING && !this.#running.has(hash)) {
        this.#waiting.delete(hash);
        this.#start(hash, found);
      } else if (found) this.#waiting.set(hash, nowMs + OFFER_WAIT_MS);
      else if (nowMs >= untilMs) {
        this.#waiting.delete(hash);
        this.#miss(hash, 'missing-asset', `nobody in the room has shared the asset ${hash}`);
      }
    }
  }

  #start(hash: string, bytes: Uint8Array): void {
    const onProgress = ({ state, failure }: Transfer): void => {
      if (state === 'active') return;
      this.#running.delete(hash);
      if (state === 'done' || this.#lanes.connection.state !== 'open') return;
      this.#miss(hash, 'missing-asset', `the asset ${hash} was not sent: ${failure ?? 'its last owner gave it up'}`);
    };
    const transfer = this.#lanes.sendAsset(hash, bytes, { onProgress });
    if (transfer.state === 'active') this.#running.set(hash, transfer);
  }

  #miss(hash: string, code: string, reason: string): void {
    this.#counters.refuse(code);
    this.#lanes.sendRecord(encodeRecord('missing', { hash, code, reason }));
  }
}
