import type { RoomCore, RoomError } from '../avatar/index.js';
import { checkFunction, checkInteger, codedError, describe } from '../base/index.js';
import {
  ASSET_LANE,
  assetHashOf,
  encodeRecord,
  isAssetHash,
  type RoomLanes,
  type RoomRecord,
} from '../hosted/index.js';
import type { Transfer } from '../net/index.js';
import type { AssetOptions, SharedAsset } from './hosted-room.js';

const MAX_ASSET_BYTES = 2 ** 23;
/** Uploads that run at once. The rest wait here, since a connection fails the transfers beyond its own limits. */
const MAX_UPLOADS = 4;

/** One call of `share` or `fetch`. */
interface Waiter<T> extends AssetOptions {
  resolve(value: T): void;
  reject(error: RoomError): void;
}

interface Offer {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly owners: Set<Waiter<void>>;
  /** Whether the host has said that it holds the bytes. */
  held: boolean;
  /** Whether the host has asked for the bytes. */
  wanted?: boolean;
  upload?: Transfer;
}

function createWaiter<T>({ onProgress }: AssetOptions): [Waiter<T>, Promise<T>] {
  if (onProgress !== undefined) checkFunction('onProgress', onProgress);
  let waiter!: Waiter<T>;
  const promise = new Promise<T>((resolve, reject) => (waiter = { onProgress, resolve, reject }));
  return [waiter, promise];
}

/** What a client has shared and what it waits for. Both carry over to its next connection. */
export class AssetExchange {
  readonly #core: RoomCore;
  readonly #offers = new Map<string, Offer>();
  readonly #fetches = new Map<string, Waiter<Uint8Array<ArrayBuffer>>[]>();
  #lanes: RoomLanes | undefined;

  constructor(core: RoomCore) {
    this.#core = core;
  }

  /** Starts on a connection that has just opened, or stops with undefined. */
  attach(lanes: RoomLanes | undefined): void {
    this.#lanes = lanes;
    for (const [hash, offer] of this.#offers) this.#offer(hash, offer);
    for (const hash of this.#fetches.keys()) lanes?.sendRecord(encodeRecord('fetch', { hash }));
    lanes?.connection.on('progress', (transfer) => {
      if (transfer.name === ASSET_LANE) this.#tell(this.#fetches.get(transfer.label) ?? [], transfer);
    });
  }

  share(given: Uint8Array | ArrayBuffer, options: AssetOptions = {}): SharedAsset {
    if (!(given instanceof Uint8Array || given instanceof ArrayBuffer)) {
      throw new TypeError(`bytes must be a Uint8Array or an ArrayBuffer, got ${describe(given)}`);
    }
    checkInteger('the size of bytes', given.byteLength, 1, MAX_ASSET_BYTES);
    const [owner, ready] = createWaiter<void>(options);
    // A refusal is an `error` event too, so the game need not wait for this.
    ready.catch(() => {});
    const bytes = new Uint8Array(given instanceof ArrayBuffer ? new Uint8Array(given) : given);
    const hash = assetHashOf(bytes);
    const offer = this.#offers.get(hash) ?? { bytes, owners: new Set(), held: false };
    offer.owners.add(owner);
    if (offer.held) this.#confirm(offer, [owner]);
    else if (!this.#offers.has(hash)) this.#offer(hash, offer);
    this.#offers.set(hash, offer);
    return { hash, ready, release: () => this.#release(hash, offer, owner) };
  }

  fetch(hash: string, options: AssetOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    // A hash often comes from another player's meta, so a bad one is not the caller's misuse.
    if (!isAssetHash(hash)) return Promise.reject(codedError('missing-asset', `${describe(hash)} is not a hash`));
    const [waiter, result] = createWaiter<Uint8Array<ArrayBuffer>>(options);
    const own = this.#offers.get(hash)?.bytes;
    if (own) {
      this.#tell([waiter], { transferredBytes: own.length, totalBytes: own.length });
      waiter.resolve(own.slice());
    } else if (this.#fetches.has(hash)) this.#fetches.get(hash)!.push(waiter);
    else {
      this.#fetches.set(hash, [waiter]);
      this.#lanes?.sendRecord(encodeRecord('fetch', { hash }));
    }
    return result;
  }

  takeRecord(record: RoomRecord<'want' | 'held' | 'decline' | 'missing'>): void {
    const { hash } = record;
    if (record.kind === 'missing') return this.#failFetch(hash, codedError(record.code, record.reason));
    const offer = this.#offers.get(hash);
    if (!offer) return;
    if (record.kind === 'held') this.#confirm(offer, offer.owners);
    else if (record.kind === 'want') {
      offer.wanted = true;
      this.#startUploads();
    } else {
      this.#failOffer(hash, offer, codedError(record.code, record.reason));
      this.#core.report('asset-refused', `the host refused an asset: ${record.reason}`);
    }
  }

  takeAsset(hash: string, bytes: Uint8Array): void {
    const waiters = this.#fetches.get(hash);
    if (!waiters) return this.#core.refuse('unexpected');
    this.#fetches.delete(hash);
    for (const waiter of waiters) waiter.resolve(new Uint8Array(bytes));
  }

  close(): void {
    const error = codedError('closed', 'the room was closed');
    for (const [hash, offer] of this.#offers) this.#failOffer(hash, offer, error);
    for (const hash of this.#fetches.keys()) this.#failFetch(hash, error);
  }

  #offer(hash: string, offer: Offer): void {
    offer.held = offer.wanted = false;
    offer.upload = undefined;
    this.#lanes?.sendRecord(encodeRecord('offer', { hash, size: offer.bytes.length }));
  }

  #startUploads(): void {
    const lanes = this.#lanes;
    let free = MAX_UPLOADS;
    for (const { upload } of this.#offers.values()) if (upload?.state === 'active') free--;
    for (const [hash, offer] of this.#offers) {
      if (free <= 0 || lanes?.connection.state !== 'open') return;
      if (!offer.wanted || offer.held || offer.upload) continue;
      offer.wanted = false;
      offer.upload = lanes.sendAsset(hash, offer.bytes, {
        onProgress: (upload) => this.#onUpload(hash, offer, upload),
      });
      if (offer.upload.state === 'active') free--;
    }
  }

  #onUpload(hash: string, offer: Offer, upload: Transfer): void {
    const lanes = this.#lanes;
    this.#tell(offer.owners, upload);
    // An upload that ends with its connection starts again on the next.
    if (upload.state === 'active' || lanes?.connection.state !== 'open') return;
    if (upload.state !== 'done' && !offer.held && this.#offers.get(hash) === offer) {
      const message = `an asset was not uploaded: ${upload.failure ?? 'the host stopped it'}`;
      this.#failOffer(hash, offer, codedError('upload-failed', message));
      lanes.sendRecord(encodeRecord('release', { hash }));
      this.#core.report('asset-refused', message);
    }
    this.#startUploads();
  }

  #confirm(offer: Offer, owners: Iterable<Waiter<void>>): void {
    offer.held = true;
    this.#tell(owners, { transferredBytes: offer.bytes.length, totalBytes: offer.bytes.length });
    for (const owner of owners) owner.resolve();
  }

  #release(hash: string, offer: Offer, owner: Waiter<void>): void {
    owner.reject(codedError('released', 'the asset was released before the host held it'));
    if (!offer.owners.delete(owner) || offer.owners.size > 0) return;
    this.#offers.delete(hash);
    offer.upload?.cancel();
    this.#lanes?.sendRecord(encodeRecord('release', { hash }));
  }

  #failOffer(hash: string, offer: Offer, error: RoomError): void {
    this.#offers.delete(hash);
    for (const owner of offer.owners) owner.reject(error);
    offer.owners.clear();
  }

  #failFetch(hash: string, error: RoomError): void {
    for (const waiter of this.#fetches.get(hash) ?? []) waiter.reject(error);
    this.#fetches.delete(hash);
  }

  #tell(waiters: Iterable<AssetOptions>, progress: Pick<Transfer, 'transferredBytes' | 'totalBytes'>): void {
    const { transferredBytes, totalBytes } = progress;
    for (const waiter of waiters) {
      this.#core.callListener('onProgress', () => waiter.onProgress?.(transferredBytes, totalBytes));
    }
  }
}
