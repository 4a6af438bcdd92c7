import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import type { Closure } from '../net/index.js';
import type { Disconnection, DismissalCode } from './api.js';

const ID_BYTES = 10;

/** The `peer` of the avatars that a host animates. */
export const HOST_PEER = 'host';

/** Whether a client should try again after each dismissal. */
const RETRY: Record<DismissalCode, boolean> = {
  refused: false,
  'room-full': false,
  'too-many-rooms': false,
  busy: true,
  banned: false,
  kicked: false,
  replaced: false,
  'rate-limited': false,
  'room-closed': false,
  shutdown: true,
};

/** A player's id is a digest of a secret, so a client knows it before it connects and nobody else can claim it. */
export function playerIdOf(secret: Uint8Array): string {
  return bytesToHex(sha256(secret).subarray(0, ID_BYTES));
}

/** The id of the avatar that its sender numbers `slot`. */
export function avatarIdOf(owner: string, slot: number): string {
  return `${owner}:${slot}`;
}

/** An asset's address. */
export function assetHashOf(bytes: Uint8Array): string {
  return bytesToHex(sha256(bytes));
}

export function isAssetHash(text: string): boolean {
  return typeof text === 'string' && /^[0-9a-f]{64}$/.test(text);
}

export function dismissal(code: DismissalCode, reason: string): Disconnection {
  return { code, reason, retry: RETRY[code] };
}

/** A dismissal travels as the reason of the connection's close. */
export function writeDismissal({ code, reason }: Disconnection): string {
  return `${code}: ${reason}`;
}

/** What the end of a connection means for a client. */
export function readDismissal({ code, reason, remote }: Closure): Disconnection {
  const [, word = '', words = ''] = /^([a-z-]+): (.*)$/s.exec(reason) ?? [];
  if (remote && Object.hasOwn(RETRY, word)) return dismissal(word as DismissalCode, words);
  const final = code === 'closed' || code === 'refused' || code === 'wrong-version' || code === 'wrong-declarations';
  return { code, reason, retry: !final };
}
