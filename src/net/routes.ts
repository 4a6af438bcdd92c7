import type { Context } from './context.js';
import { DatagramPath } from './datagram-path.js';
import type { Link } from './link.js';
import { OrderedPath } from './ordered-path.js';
import type { Path } from './path.js';
import { checkLink } from './settings.js';

const SIDE_PROBE_MS = 200;
/** A side link that brings no ack for this long is left, until it brings one again. */
const SIDE_SILENCE_MS = 1000;

/** The connection's one or two paths, and which of them unreliable data takes. */
export class Routes {
  /** Carries the handshake and all reliable data. */
  readonly main: Path;
  /** Carries unreliable data. */
  fast: Path;
  readonly all: Path[];
  readonly ordered: OrderedPath | undefined;
  datagram: DatagramPath | undefined;
  readonly #context: Context;

  constructor(context: Context, link: Link) {
    this.#context = context;
    if (link.ordered) this.main = this.ordered = new OrderedPath(context, link);
    else this.main = this.datagram = new DatagramPath(context, link);
    this.fast = this.main;
    this.fast.steers = true;
    this.all = [this.main];
  }

  /** Whether lanes must wait. A side link that stalls is left instead. */
  get isStalled(): boolean {
    return this.fast === this.main && this.main.isStalled;
  }

  get deadlineMs(): number {
    if (this.all.length === 1) return this.main.deadlineMs;
    const side = this.datagram!;
    const switchMs = this.fast !== this.#best ? -Infinity : side.steers ? side.ackedAtMs + SIDE_SILENCE_MS : Infinity;
    return Math.min(this.main.deadlineMs, side.deadlineMs, switchMs);
  }

  setSideLink(link: Link | undefined): void {
    if (!this.ordered) throw new TypeError('a side link needs a connection whose own link is ordered');
    if (link && checkLink('link', link).ordered) throw new TypeError('link.ordered must be false for a side link');
    if (this.datagram) {
      // The path outlives its links, so that sequence numbers go on where the peer expects them.
      this.datagram.link = link;
      this.datagram.ackedAtMs = -Infinity;
    } else if (link) {
      this.datagram = new DatagramPath(this.#context, link, SIDE_PROBE_MS);
      this.all.push(this.datagram);
    }
  }

  /** Moves unreliable data to the side link when that works, and back when it does not. */
  choose(): void {
    const best = this.#best;
    if (best === this.fast) return;
    this.fast.steers = false;
    this.fast = best;
    best.steers = true;
    this.#context.roundTrips.reroute();
    this.#context.events.emit('route', best.ordered);
  }

  get #best(): Path {
    const side = this.datagram;
    return side?.link && this.#context.nowMs < side.ackedAtMs + SIDE_SILENCE_MS ? side : this.main;
  }
}
