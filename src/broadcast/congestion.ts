import { SendBudget, STREAM } from '../net/index.js';
import type { AskQueue, LateReport } from './asks.js';
import type { PeerLink } from './peer-link.js';
import { remember } from './remember.js';

/** After one of a peer's reports is disputed, its reports are ignored for the first time, and doubtful for the second. */
const DISPUTED_MS = 8000;
const DOUBTED_MS = 60_000;
/** A doubtful report waits this long for others to dispute it. A report of a delay longer than this is doubtful too. */
const DISPUTE_WAIT_MS = 600;
/** Reports of one queue come about four a second. One that follows another sooner than this adds nothing. */
const REPORT_GAP_MS = 150;
/** With no report for this long, and half the last delay more, the queue is gone. */
const SILENCE_MS = 500;
/** The most peers that a room reports at a time. Behind a slow downlink they all look late, and reports would flood. */
const MAX_REPORTS = 2;
/** How many of its own stamps a room remembers sending. */
const LOGGED_STAMPS = 512;

/** Reports about this room that have followed each other with no silence between. */
interface ReportRun {
  firstMs: number;
  lastMs: number;
  /** The delay in the last of them. */
  lateMs: number;
  /** Whose report was last believed. */
  reporter: number;
}

const createRun = (): ReportRun => ({ firstMs: -Infinity, lastMs: -Infinity, lateMs: 0, reporter: 0 });

/** What is kept of another room, in order to report that its poses are late. */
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
  /** A ring of pairs: each stamp that was sent, and when. `#logged` is the place of the newest. */
  readonly #log = new Float64Array(2 * LOGGED_STAMPS).fill(-1);
  #logged = 0;
  #run = createRun();
  /** When the estimate was last given a reading, and how much has been sent since. */
  #readAtMs = -Infinity;
  #sentBytes = 0;
  /** The part of the reported delay that the estimate has found to be the route's own, and no queue's. */
  #routeMs = 0;

  constructor(peerId: number, asks: AskQueue) {
    this.#peerId = peerId;
    this.#asks = asks;
  }

  /** Whether a peer's own downlink has lately been found slow. */
  #isBehind(peerId: number, nowMs: number): boolean {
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
    if (this.#isBehind(reporter, nowMs)) return;
    if (report.peerId === this.#peerId) return this.#read(reporter, report, nowMs);
    if (subject?.link.contradicts(report.lateMs, nowMs)) {
      this.#asks.add({ kind: 'dispute', peerId: reporter });
      this.onDispute(reporter, nowMs);
    } else if (subject && reporter < this.#peerId) {
      // Of the rooms that see the same delay, only the one with the lowest id goes on reporting it.
      subject.reportedAtMs = nowMs + REPORT_GAP_MS;
    }
  }

  /** Notes that a peer's report was disputed. If this room has slowed down on that peer's word, it starts afresh. */
  onDispute(peerId: number, nowMs: number): void {
    remember(this.#disputedAtMs, peerId, nowMs);
    if (peerId !== this.#run.reporter) return;
    this.#run = createRun();
    this.budget.estimate.reset();
  }

  /** Reports the peers that are late, and tells the estimate if nobody finds this room so. Call it a few times a second. */
  update(peers: Iterable<WatchedPeer>, nowMs: number): void {
    const isBehind = this.#isBehind(this.#peerId, nowMs);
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

  /** Turns a report about this room into a reading for the estimate. */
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

  /** Gives the estimate a reading. True if it finds that the delay is the route's own. */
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
