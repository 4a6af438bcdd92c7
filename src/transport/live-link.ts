import type { Subscribe } from '../base/index.js';
import type { Link } from '../net/index.js';

/** Why a link ended. */
export interface LinkEnd {
  /** The cause, in words for a person. */
  readonly reason: string;
  /** The peer turned this end away, so that trying again is of no use. */
  readonly refused: boolean;
}

/** What a live link reports. */
export interface LiveLinkEvents {
  /** A packet has arrived. */
  packet: [packet: Uint8Array];
  /** The link has ended. It fires once, and not at all if this end closed it. */
  close: [end: LinkEnd];
}

/** A link that also delivers what arrives. It takes packets from the start, and holds them until it is open. */
export interface LiveLink extends Link {
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<LiveLinkEvents>;
  /** Bytes that the link has taken and not yet sent. */
  bufferedBytes(): number;
  /** Lets what was sent leave, and then ends the link. No event follows. */
  close(): void;
}
