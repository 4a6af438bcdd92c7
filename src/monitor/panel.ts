import type { RemoteAvatar, RoomStats } from '../room/index.js';
import { type Crowd, surveyCrowd } from './avatar-shares.js';
import { element, write } from './elements.js';
import { describeFlow } from './flow.js';
import { formatBytes, formatMs, formatShare } from './formats.js';
import { Gauge } from './gauge.js';
import { type Row, ShareTable } from './share-table.js';
import type { Watched } from './source.js';
import { type Rates, TrafficRates } from './traffic-rates.js';

/** Avatars with a row of their own, until all are asked for. */
const FEW_AVATARS = 5;

const fraction = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

/** The monitor's contents: a line that is always shown, and gauges and tables that fold away under it. */
export class Panel {
  readonly element: HTMLDetailsElement;
  readonly #watched: Watched;
  readonly #label: (avatar: RemoteAvatar) => string;
  readonly #meter: TrafficRates;
  #stats: RoomStats;
  #rates: Rates | undefined;
  #listed: ReadonlySet<string> = new Set();
  #listsAll = false;

  readonly #brief = element('span', 'brief');
  readonly #gauges = {
    down: new Gauge('Down', 'large down', formatBytes, 1000),
    up: new Gauge('Up', 'large up', formatBytes, 1000),
    roundTrip: new Gauge('Round trip', '', formatMs, 50),
    jitter: new Gauge('Jitter', '', formatMs, 20),
    loss: new Gauge('Loss', 'loss', formatShare, 0.05),
    delay: new Gauge('Playout', '', formatMs, 100),
  };
  readonly #channels = new ShareTable('channels', ['Channel', 'Down', 'Up']);
  readonly #avatars = new ShareTable('avatars', ['Avatar', 'Delay', 'Down', 'Share']);
  readonly #more = element('button', '');
  readonly #flow = element('p', 'flow');
  readonly #refused = element('p', 'refused');

  constructor(watched: Watched, label: (avatar: RemoteAvatar) => string, nowMs: number) {
    this.#watched = watched;
    this.#label = label;
    this.#stats = watched.stats;
    this.#meter = new TrafficRates(watched, nowMs);

    const gauges = element('dl', '', ...Object.values(this.#gauges).map((gauge) => gauge.element));
    const tables = [this.#channels, this.#avatars].map((table) => table.element);
    this.element = element(
      'details',
      '',
      element('summary', '', element('b', '', 'Network'), this.#brief),
      element('div', 'body', gauges, this.#flow, ...tables, this.#more, this.#refused),
    );
    this.element.addEventListener('toggle', () => this.draw());
    this.#more.addEventListener('click', () => {
      this.#listsAll = !this.#listsAll;
      this.draw();
    });
  }

  /** Takes a reading. The plots go on filling while the panel is folded away. */
  measure(nowMs: number): void {
    const stats = (this.#stats = this.#watched.stats);
    const { bytes } = (this.#rates = this.#meter.read({ stats, avatars: this.#watched.avatars }, nowMs));
    const { down, up, roundTrip, jitter, loss, delay } = this.#gauges;
    down.add(bytes.received);
    up.add(bytes.sent);
    const link = this.#link;
    roundTrip.add(link?.roundTripMs);
    jitter.add(link?.jitterMs);
    loss.add(link?.loss);
    delay.add(this.#survey(0).delayMs);
  }

  draw(): void {
    const { received = 0, sent = 0 } = this.#rates?.bytes ?? {};
    const brief = `↓ ${formatBytes(received)}  ↑ ${formatBytes(sent)}  ${formatMs(this.#link?.roundTripMs)}`;
    const flow = describeFlow(this.#stats.flow);
    write(this.#brief, flow.length > 0 ? `${brief}  ${flow[0]!.brief}` : brief);
    if (!this.element.open) return;

    write(this.#flow, flow.map(({ sentence }) => sentence).join(' '));
    for (const gauge of Object.values(this.#gauges)) gauge.draw();
    if (this.#rates) this.#drawTraffic(this.#rates);
    this.#drawCrowd(this.#survey(this.#listsAll ? Infinity : FEW_AVATARS));
    const refusals = Object.entries(this.#stats.refused).map(([code, count]) => `${count} ${code}`);
    write(this.#refused, refusals.length > 0 ? `Refused: ${refusals.join(', ')}` : '');
  }

  /** The figures of the link, which mean nothing while it is not open. */
  get #link(): RoomStats | undefined {
    return (this.#watched.state ?? 'open') === 'open' ? this.#stats : undefined;
  }

  #survey(most: number): Crowd {
    return surveyCrowd(this.#watched.avatars?.values() ?? [], this.#rates?.avatars, most, this.#listed);
  }

  #drawTraffic({ bytes, packets, channels }: Rates): void {
    const rows = Array.from(channels, ([name, { received, sent }]) => ({
      cells: [name, formatBytes(received), formatBytes(sent)],
      share: fraction(received + sent, bytes.received + bytes.sent),
    }));
    const counts = [packets.received, packets.sent].map((count) => `${Math.round(count)}/s`);
    this.#channels.show([...rows, { cells: ['Packets', ...counts], share: 0 }]);
  }

  #drawCrowd({ count, bytesPerSecond, listed }: Crowd): void {
    const row = (name: string, delay: string, bytes: number): Row => {
      const share = fraction(bytes, bytesPerSecond);
      return { cells: [name, delay, formatBytes(bytes), formatShare(share)], share };
    };
    const rows = listed.map((one) => row(this.#label(one.avatar), formatMs(one.delayMs), one.bytesPerSecond));
    if (count > listed.length) {
      const rest = listed.reduce((left, one) => left - one.bytesPerSecond, bytesPerSecond);
      rows.push(row(`${count - listed.length} more`, '', Math.max(0, rest)));
    }
    this.#avatars.show(rows);
    this.#avatars.element.hidden = count === 0;
    this.#listed = new Set(listed.map(({ avatar }) => avatar.id));
    this.#more.hidden = count <= FEW_AVATARS;
    write(this.#more, this.#listsAll ? `List the ${FEW_AVATARS} costliest` : `List all ${count}`);
  }
}
