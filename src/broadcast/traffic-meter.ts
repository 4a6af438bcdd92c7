import type { Kind } from './packet-format.js';

/** Running totals one way and the other. */
interface Totals {
  sent: number;
  received: number;
}

const createTotals = (): Totals => ({ sent: 0, received: 0 });

/** A broadcast room's packets, and its bytes by what they carried. */
export class TrafficMeter {
  readonly packets = createTotals();
  readonly channels = {
    poses: createTotals(),
    rigs: createTotals(),
    events: createTotals(),
    control: createTotals(),
    headers: createTotals(),
  };

  /** Counts a whole packet as headers, until `countBody` says otherwise. */
  countPacket(way: keyof Totals, bytes: number): void {
    this.packets[way]++;
    this.channels.headers[way] += bytes;
  }

  countBody(way: keyof Totals, kind: Kind, bytes: number): void {
    const { poses, rigs, events, control, headers } = this.channels;
    // Parts are nearly always those of a large pose.
    const channel =
      kind === 'pose' || kind === 'part' ? poses : kind === 'resource' ? rigs : kind === 'event' ? events : control;
    channel[way] += bytes;
    headers[way] -= bytes;
  }
}
