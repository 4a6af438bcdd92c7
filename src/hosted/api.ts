// The public types that a hosted room's two ends share.

import type { Json } from '../avatar/index.js';
import type { CloseCode, Link } from '../net/index.js';
import type { Message } from '../schema/index.js';

/** Somebody in a hosted room. */
export interface Player {
  /**
   * Their id, which is also the `peer` of their avatars. It stays the same when they reconnect, and nobody else can
   * take it.
   */
  readonly id: string;
  /** Text of their own choosing, unless the host gave them one. It need not be unique, and it can change. */
  readonly name: string;
}

/** Something that was sent reliably, as a `lost` event gives it back. */
export type Sending =
  | { readonly kind: 'chat'; readonly text: string }
  | { readonly kind: 'tell'; readonly name: string; readonly data?: Json; readonly to?: string }
  | { readonly kind: 'rename'; readonly name: string }
  | { readonly kind: 'message'; readonly message: Message; readonly value: unknown };

/**
 * Why a host turned a player away, or sent one away.
 * - `refused`, `banned`, `kicked`: the game or the relay would not have them.
 * - `room-full`, `too-many-rooms`: the room is at its capacity, or the host at its limit of rooms.
 * - `busy`: too many clients were waiting to join, or the host could not check the request.
 * - `replaced`: the same player has connected again.
 * - `rate-limited`: the client sent more than the host's limits allow.
 * - `room-closed`, `shutdown`: the room or the whole host has closed.
 */
export type DismissalCode =
  | 'refused'
  | 'room-full'
  | 'too-many-rooms'
  | 'busy'
  | 'banned'
  | 'kicked'
  | 'replaced'
  | 'rate-limited'
  | 'room-closed'
  | 'shutdown';

/** How one connection to a host ended. */
export interface Disconnection {
  /** The cause, as a fixed word. */
  readonly code: CloseCode | DismissalCode;
  /** The cause, in words for a person. */
  readonly reason: string;
  /** Whether connecting again may work. When it will not, the room closes. */
  readonly retry: boolean;
}

/** One connection between a client and a host, as the transport at either end drives it. */
export interface Attachment {
  /** Whether poses now travel on an ordered link: false while a side link is in use. */
  readonly ordered: boolean;
  /** Takes a packet from the link or the side link. It never throws on bad bytes. */
  receive(packet: Uint8Array, nowMs: number): void;
  /** Adds an unordered link for poses and volatile data, or takes it away. The first link must be ordered. */
  setSideLink(link: Link | undefined): void;
  /** Says that the link has gone. With a `code`, the transport itself has turned the player away. */
  abort(reason?: string, code?: DismissalCode): void;
}
