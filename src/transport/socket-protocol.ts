// What a client and the relay say on the WebSocket besides packets, which docs/relay.md lays out.

/** The WebSocket close codes in use, all from RFC 6455 and its registry. */
export const CLOSE = { normal: 1000, goingAway: 1001, refused: 1008, tooLarge: 1009, tryLater: 1013 } as const;

/** Both ends create the data channel under this id, so that opening it takes no round trip. */
export const DATA_CHANNEL = { label: 'posewire', id: 0, openTimeoutMs: 10_000 } as const;

/** A text message. The client offers a data channel, and the relay answers, or declines with a reason. */
export interface Signal {
  readonly type: 'offer' | 'answer' | 'decline';
  /** SDP, or the reason. */
  readonly body: string;
}

/** The signal as a text message. */
export function writeSignal(signal: Signal): string {
  return JSON.stringify(signal);
}

/** Undefined when the text is no signal. */
export function readSignal(text: string): Signal | undefined {
  try {
    const { type, body } = JSON.parse(text) as Partial<Signal>;
    const known = type === 'offer' || type === 'answer' || type === 'decline';
    return known && typeof body === 'string' ? { type, body } : undefined;
  } catch {
    return undefined;
  }
}
