import type { Subscribe } from '../base/index.js';
import type { Link } from '../net/index.js';

/** Why a link ended. */
export interface LinkEnd {
  readonly reason: string;
  /** The peer turned this end away, so that trying again is of no use. */
  readonly refused: boolean;
}

/** What a live link reports. */
export interface LiveLinkEvents {
  packet: [packet: Uint8Array];
  /** Fires once, unless this end closed it. */
  close: [end: LinkEnd];
}

/** A link that also delivers what arrives. It takes packets from the start, and holds them until it is open. */
export interface LiveLink extends Link {
  readonly on: Subscribe<LiveLinkEvents>;
  bufferedBytes(): number;
  /** Lets what was sent leave, and then ends the link. No event follows. */
  close(): void;
}
