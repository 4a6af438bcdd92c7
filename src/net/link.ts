/** Whatever carries packets to the peer. Hand what arrives from it to `Connection.receive`. */
export interface Link {
  /** True when every packet arrives, once and in order, as on a WebSocket. Both ends must say the same. */
  readonly ordered: boolean;
  /** Sends one packet, which is the link's to keep. A throw is a loss, and on an ordered link ends the connection. */
  send(packet: Uint8Array<ArrayBuffer>): void;
  /** Bytes that the link has taken and not yet sent, such as a socket's `bufferedAmount`. */
  bufferedBytes?(): number;
}

/** A link of ours that makes its own copy of each packet before `send` returns. It is lent the packet, and not given it. */
export interface CopyingLink extends Link {
  readonly copies?: boolean;
}
