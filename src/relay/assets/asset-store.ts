import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { encodeRecord, isAssetHash } from '../../hosted/index.js';
import type { Counters } from '../counters.js';
import type { RelayLimits } from '../limits.js';
import type { Member } from '../room/member.js';
import { AssetDownloads } from './asset-downloads.js';

/** Uploads are checked this much at a tick, so that a large one holds up no pose. */
const HASHED_BYTES_PER_TICK = 2 ** 18;
const ASK_NODES_MS = 2000;

interface Asset {
  /** What it counts against the quotas: the largest size claimed, and then its true size. */
  size: number;
  bytes: Uint8Array | undefined;
  readonly owners: Set<Member>;
  askAtMs: number;
}

interface Check {
  readonly hash: string;
  readonly bytes: Uint8Array;
  readonly from: Member | undefined;
  readonly hasher: ReturnType<typeof sha256.create>;
  hashedBytes: number;
}

/** One room's assets by hash: who owns them, under which quotas, and who waits for them. */
export class AssetStore {
  /** The size that each player has given for each of their assets. */
  readonly claims = new Map<Member, Map<string, number>>();
  readonly #limits: RelayLimits;
  readonly #counters: Counters;
  readonly #tellNodes: (record: Uint8Array) => void;
  readonly #assets = new Map<string, Asset>();
  readonly #downloads = new Map<Member, AssetDownloads>();
  #checks: Check[] = [];
  #roomBytes = 0;

  constructor(limits: RelayLimits, counters: Counters, tellNodes: (record: Uint8Array) => void) {
    this.#limits = limits;
    this.#counters = counters;
    this.#tellNodes = tellNodes;
  }

  bytesOf(hash: string): Uint8Array | undefined {
    return this.#assets.get(hash)?.bytes;
  }

  /** Makes `member` an owner, and asks them for the bytes unless those are here. */
  offer(member: Member, hash: string, claimedBytes: number): void {
    if (!isAssetHash(hash) || claimedBytes === 0) return this.#counters.refuse('malformed');
    if (this.claims.get(member)?.has(hash)) return;
    const asset = this.#assets.get(hash) ?? { size: 0, bytes: undefined, owners: new Set(), askAtMs: -Infinity };
    const size = asset.bytes?.length ?? claimedBytes;
    const addedBytes = Math.max(0, size - asset.size);
    const reason = this.#findObjection(member, size, addedBytes);
    if (reason) return this.#decline(member, hash, 'over-quota', reason);
    this.#assets.set(hash, asset);
    this.#resize(asset, asset.size + addedBytes);
    asset.owners.add(member);
    this.claims.set(member, (this.claims.get(member) ?? new Map<string, number>()).set(hash, size));
    member.lanes?.sendRecord(encodeRecord(asset.bytes ? 'held' : 'want', { hash }));
    if (member.lanes) this.#tellNodes(encodeRecord('offer', { player: member.id, hash, size }));
  }

  release(member: Member, hash: string): void {
    if (!this.claims.get(member)?.delete(hash)) return;
    const asset = this.#assets.get(hash)!;
    asset.owners.delete(member);
    this.#checks = this.#checks.filter(
      (check) => check.hash !== hash || (asset.owners.size > 0 && check.from !== member),
    );
    if (member.lanes) this.#tellNodes(encodeRecord('release', { player: member.id, hash }));
    if (asset.owners.size > 0) return;
    this.#resize(asset, 0);
    this.#assets.delete(hash);
    for (const downloads of this.#downloads.values()) downloads.stop(hash);
  }

  /** For a player who has left. */
  forget(member: Member): void {
    for (const hash of this.claims.get(member)?.keys() ?? []) this.release(member, hash);
    this.claims.delete(member);
    this.#downloads.delete(member);
  }

  /** Whether `member` has been given room for an upload of this size. */
  expects(member: Member, hash: string, size: number): boolean {
    return this.claims.get(member)?.get(hash) === size;
  }

  /** Takes the bytes from an owner, or from another node, and keeps them if they prove to have this hash. */
  receive(from: Member | undefined, hash: string, bytes: Uint8Array): void {
    const asset = this.#assets.get(hash);
    if (!asset || asset.bytes) return;
    // Nodes that nobody asked to hold it leave it be.
    if (!(from ? this.expects(from, hash, bytes.length) : asset.askAtMs > -Infinity && bytes.length <= asset.size))
      return;
    if (this.#checks.some((check) => check.hash === hash && check.from === from)) return;
    this.#checks.push({
      hash,
      bytes: from ? bytes : new Uint8Array(bytes),
      from,
      hasher: sha256.create(),
      hashedBytes: 0,
    });
  }

  fetch(member: Member, hash: string, nowMs: number): void {
    const downloads = this.#downloads.get(member) ?? new AssetDownloads(this.#counters, member.lanes!);
    this.#downloads.set(member, downloads);
    downloads.add(hash, nowMs);
  }

  update(nowMs: number): void {
    for (let left = HASHED_BYTES_PER_TICK; left > 0 && this.#checks.length > 0;) left -= this.#checkNext(left);
    for (const [member, downloads] of this.#downloads) {
      downloads.update(nowMs, (hash) => this.#find(hash, nowMs));
      if (downloads.isIdle) this.#downloads.delete(member);
    }
  }

  /** Asks the other nodes for bytes that are not here. */
  #find(hash: string, nowMs: number): Uint8Array | 'offered' | undefined {
    const asset = this.#assets.get(hash);
    if (!asset || asset.bytes) return asset?.bytes;
    if (nowMs >= asset.askAtMs) {
      asset.askAtMs = nowMs + ASK_NODES_MS;
      this.#tellNodes(encodeRecord('fetch', { hash }));
    }
    return 'offered';
  }

  /** Hashes more of the oldest upload, and returns how much. */
  #checkNext(maxBytes: number): number {
    const check = this.#checks[0]!;
    const { hash, bytes, from, hasher } = check;
    const chunk = bytes.subarray(check.hashedBytes, check.hashedBytes + maxBytes);
    hasher.update(chunk);
    check.hashedBytes += chunk.length;
    if (check.hashedBytes < bytes.length) return chunk.length;
    this.#checks.shift();
    const asset = this.#assets.get(hash)!;
    if (bytesToHex(hasher.digest()) === hash) {
      asset.bytes = bytes;
      this.#resize(asset, bytes.length);
      for (const owner of asset.owners) {
        // A smaller size would have let them own it without paying for it.
        if (this.expects(owner, hash, bytes.length)) owner.lanes?.sendRecord(encodeRecord('held', { hash }));
        else this.#disown(owner, hash, 'the asset does not have the size that it was offered under');
      }
    } else if (from) this.#disown(from, hash, 'the bytes do not have the hash that they were offered under');
    else this.#counters.refuse('wrong-hash');
    return chunk.length;
  }

  #findObjection(member: Member, size: number, addedBytes: number): string | undefined {
    const limits = this.#limits;
    const sizes = [...(this.claims.get(member)?.values() ?? [])];
    if (size > limits.assetBytes) return `an asset may have ${limits.assetBytes} bytes, and this has ${size}`;
    if (sizes.length >= limits.assetsPerPlayer) return `a player may share ${limits.assetsPerPlayer} assets`;
    if (sizes.reduce((sum, each) => sum + each, size) > limits.assetBytesPerPlayer) {
      return `a player's assets may have ${limits.assetBytesPerPlayer} bytes together`;
    }
    if (this.#roomBytes + addedBytes > limits.assetBytesPerRoom) {
      return `a room's assets may have ${limits.assetBytesPerRoom} bytes together`;
    }
    return this.#counters.assetBytes + addedBytes > limits.assetBytesPerHost
      ? 'the host has no room for more assets'
      : undefined;
  }

  #resize(asset: Asset, size: number): void {
    this.#roomBytes += size - asset.size;
    this.#counters.assetBytes += size - asset.size;
    asset.size = size;
  }

  #decline(member: Member, hash: string, code: string, reason: string): void {
    this.#counters.refuse(code);
    member.lanes?.sendRecord(encodeRecord('decline', { hash, code, reason }));
  }

  #disown(member: Member, hash: string, reason: string): void {
    this.release(member, hash);
    this.#decline(member, hash, 'wrong-hash', reason);
  }
}
