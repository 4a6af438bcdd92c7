import { SendBudget, STREAM } from '../net/index.js';
import type { AskQueue, LateReport } from './asks.js';
import { remember } from './departures.js';
import type { PeerLink } from './peer-link.js';

/** A peer whose own downlink is slow is not listened to for this long, and is then doubted for a while more. */
const DISPUTED_MS = 8000;
const DOUBTED_MS = 60_000;
/** A doubtful report waits this long for others to dispute it. One of a delay this long is doubtful too. */
const DISPUTE_WAIT_MS = 600;
/** Reports of one queue come about four a second, and stop when it is gone. */
const REPORT_GAP_MS = 150;
const SILENCE_MS = 500;
/** Reports that one room makes at a time, so that a slow downlink, to which everybody looks late, says little. */
const MAX_REPORTS = 2;
/** How many of its own stamps a room remembers sending. */
const LOGGED_STAMPS = 512;

/** Another room, as far as its queue goes. */
export interface WatchedPeer {
  readonly id: number;
  readonly link: PeerLink;
  /** When this room last reported it, or heard another do so in its place. */
  reportedAtMs: number;
}

/**
 * Finds what a broadcast room's uplink carries, from how late its receivers find its poses. A queue there delays the
 * poses for everybody. So when one receiver reports a delay that another does not see, the other disputes it, and all
 * ignore that receiver for a while: its own downlink is slow, and that must not cost the rest.
 */
export class Congestion {
  readonly budget = new SendBudget(Infinity);
  readonly #peerId: number;
  readonly #asks: AskQueue;
  readonly #disputedAtMs = new Map<number, number>();
  /** Each stamp that was sent, and when. */
  readonly #log = new Float64Array(2 * LOGGED_STAMPS).fill(-1);
  #logged = 0;
  /** The present run of reports about this room. */
  #run = { firstMs: -Infinity, lastMs: -Infinity, lateMs: 0, reporter: 0 };
  /** The last reading, and what has been sent since. */
  #readAtMs = -Infinity;
  #sentBytes = 0;
  #routeMs = 0;

  constructor(peerId: number, asks: AskQueue) {
    this.#peerId = peerId;
    this.#asks = asks;
  }

  /** Whether the others have lately found this room's own downlink slow. */
  isBehind(nowMs: number, peerId = this.#peerId): boolean {
    return nowMs - (this.#disputedAtMs.get(peerId) ?? -Infinity) < DISPUTED_MS;
  }

  onPoseSent(wireTime: number, nowMs: number): void {
    if (this.#log[2 * this.#logged] === wireTime) return;
    this.#logged = (this.#logged + 1) % LOGGED_STAMPS;
    this.#log.set([wireTime, nowMs], 2 * this.#logged);
  }

  /** Pays for a packet. Rigs and clips have a share of their own. */
  onPacketSent(bytes: number, resourceBytes: number): void {
    this.#sentBytes += bytes;
    this.budget.lanes.spend(bytes - resourceBytes);
    this.budget.queues.spend(resourceBytes);
  }

  /** Takes a report from `reporter`, about this room or about `subject`. */
  onReport(reporter: number, report: LateReport, subject: WatchedPeer | undefined, nowMs: number): void {
    if (this.isBehind(nowMs, reporter)) return;
    if (report.peerId === this.#peerId) return this.#read(reporter, report, nowMs);
    if (subject?.link.contradicts(report.lateMs, nowMs)) {
      this.#asks.add({ kind: 'dispute', peerId: reporter });
      this.onDispute(reporter, nowMs);
    } else if (subject && reporter < this.#peerId) subject.reportedAtMs = nowMs + REPORT_GAP_MS;
  }

  onDispute(peerId: number, nowMs: number): void {
    remember(this.#disputedAtMs, peerId, nowMs);
    if (peerId !== this.#run.reporter) return;
    this.#run = { firstMs: -Infinity, lastMs: -Infinity, lateMs: 0, reporter: 0 };
    this.budget.estimate.reset();
  }

  /** Reports the peers that are late, and notes that nobody has reported this room. Call it a few times a second. */
  update(peers: Iterable<WatchedPeer>, nowMs: number): void {
    const isBehind = this.isBehind(nowMs);
    const late: WatchedPeer[] = [];
    for (const peer of peers) {
      if (peer.link.update(nowMs, isBehind) && !isBehind && nowMs - peer.reportedAtMs > REPORT_GAP_MS) late.push(peer);
    }
    for (const peer of late.sort((a, b) => a.reportedAtMs - b.reportedAtMs).slice(0, MAX_REPORTS)) {
      peer.reportedAtMs = nowMs;
      this.#asks.add({ kind: 'late', peerId: peer.id, ...peer.link.arrivals! });
    }
    if (nowMs - this.#run.lastMs < SILENCE_MS + this.#run.lateMs / 2) return;
    this.#routeMs = 0;
    this.#take(0, (1000 * this.#sentBytes) / (nowMs - this.#readAtMs || 1), nowMs, nowMs);
  }

  #read(reporter: number, { lateMs, bytesPerSecond, wireTime }: LateReport, nowMs: number): void {
    const index = this.#log.findIndex((value, at) => at % 2 === 0 && value === wireTime);
    const sentAtMs = index < 0 ? nowMs - lateMs - SILENCE_MS : this.#log[index + 1]!;
    // Stamps that run slow look late too, but no pose is later than its whole way there and back.
    const queuedMs = Math.min(lateMs, nowMs - sentAtMs);
    const run = this.#run;
    const isFirst = nowMs - run.lastMs > SILENCE_MS + run.lateMs / 2;
    if (isFirst) run.firstMs = nowMs;
    else if (nowMs - run.lastMs < REPORT_GAP_MS) return;
    const earlierMs = isFirst ? undefined : run.lateMs - this.#routeMs;
    run.lastMs = nowMs;
    run.lateMs = queuedMs;
    const isDoubtful =
      queuedMs > DISPUTE_WAIT_MS || nowMs - (this.#disputedAtMs.get(reporter) ?? -Infinity) < DOUBTED_MS;
    if (isDoubtful && nowMs - run.firstMs < DISPUTE_WAIT_MS) return;
    run.reporter = reporter;
    if (this.#take(queuedMs - this.#routeMs, bytesPerSecond, sentAtMs, nowMs, earlierMs)) this.#routeMs = queuedMs;
  }

  #take(queuedMs: number, deliveredPerSecond: number, sentAtMs: number, nowMs: number, earlierMs?: number): boolean {
    const elapsedMs = Math.min(nowMs - this.#readAtMs, 60_000);
    this.#readAtMs = nowMs;
    this.#sentBytes = 0;
    const reading = {
      queuedMs,
      earlierMs,
      deliveredPerSecond,
      sentAtMs,
      elapsedMs,
      noiseMs: 0,
      retryMs: 1,
      temper: STREAM,
    };
    return this.budget.estimate.take(reading, nowMs);
  }
}
