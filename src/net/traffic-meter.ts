import type { ConnectionStats } from './connection.js';

/** Totals that the connection adds to. */
export interface Counter {
  sent: number;
  received: number;
}

const createCounter = (): Counter => ({ sent: 0, received: 0 });

/** Counts every byte under exactly one channel, and every refusal under its code. */
export class TrafficMeter {
  readonly packets = createCounter();
  readonly headers = createCounter();
  readonly unreliable = createCounter();
  readonly latest = createCounter();
  readonly reliable = createCounter();
  readonly rpc = createCounter();
  readonly large = createCounter();
  resent = 0;
  dropped = 0;
  readonly #channels: [name: string, counter: Counter][] = [];
  readonly #refused: Record<string, number> = {};

  /** The counter of a lane. Lanes of one name share it. */
  named(name: string): Counter {
    const counter = this.#allChannels().find(([other]) => other === name)?.[1];
    if (counter) return counter;
    this.#channels.push([name, createCounter()]);
    return this.named(name);
  }

  refuse<Code extends string>(code: Code): Code {
    this.#refused[code] = (this.#refused[code] ?? 0) + 1;
    return code;
  }

  /** A copy of the totals. */
  read(): Pick<ConnectionStats, 'packets' | 'bytes' | 'channels' | 'refused' | 'resent' | 'dropped'> {
    const channels = this.#allChannels();
    const bytes = createCounter();
    for (const [, { sent, received }] of channels) {
      bytes.sent += sent;
      bytes.received += received;
    }
    return {
      packets: { ...this.packets },
      bytes,
      channels: Object.fromEntries(channels.map(([name, counter]) => [name, { ...counter }])),
      refused: { ...this.#refused },
      resent: this.resent,
      dropped: this.dropped,
    };
  }

  #allChannels(): [name: string, counter: Counter][] {
    const { headers, unreliable, latest, reliable, rpc, large } = this;
    return [...Object.entries({ headers, unreliable, latest, reliable, rpc, large }), ...this.#channels];
  }
}
