// The numbers of the wire format, which docs/formats/connection.md lays out.

export const PROTOCOL_VERSION = 1;

/** A packet's first byte. None can occur in UTF-8, so a game's text on the same socket is never taken for a packet. */
export const PACKET = { hello: 0xf8, welcome: 0xf9, close: 0xfa, ordered: 0xfb, datagram: 0xfc } as const;

/** A frame's first byte. Tags 0 to 7 are payloads on the lane of that number. */
export const FRAME = { message: 8, stamped: 9, reliable: 10, large: 11, ack: 12, ping: 13, pong: 14 } as const;

export const LANE_COUNT = 8;

/** Whom a message or record is for. Addresses 0 to 7 are the lanes. */
export const ADDRESS = { rejection: 8, reply: 9, firstDeclaration: 10 } as const;

/** The first byte of a segment of the large stream. */
export const TRANSFER = { open: 0, part: 1, cancel: 2 } as const;

export const SEQUENCE_BITS = 16;
/** How far behind the newest a packet may arrive, and so how far back an ack reaches. */
export const PACKET_WINDOW = 1024;
/** How far a stream's sender may run ahead of its oldest unacknowledged segment. */
export const SEGMENT_WINDOW = 1024;
/** Whatever the packet size, so that a window of early segments stays small. */
export const MAX_SEGMENT_BYTES = 1200;
export const MAX_OPEN_TRANSFERS = 4;
export const MAX_LABEL_BYTES = 128;

export const DATAGRAM_HEADER_BYTES = 5;
/** Kept free in every packet for an ack, or a ping and a pong. */
export const CONTROL_BYTES = 15;
/** Headers around the largest payload: the packet's, control frames, a tag and length (4), an address and stamp (8). */
export const OVERHEAD_BYTES = 32;

/** How long an ack or pong waits for a packet to ride in. Just over a tick at 30 Hz, so that it usually finds one. */
export const REPLY_DELAY_MS = 35;
