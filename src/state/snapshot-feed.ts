import { checkFunction, checkNumber, TokenBucket } from '../base/index.js';
import { SequenceRing } from '../bits/index.js';
import { type Connection, type Lane, MAX_TRANSFER_BYTES, type Transfer } from '../net/index.js';
import { type Dispatch, EntityStream, type Plan } from './entity-stream.js';
import { LANE, LANE_NAME, MAX_STREAK, type SnapshotHeader } from './snapshot-format.js';
import { chooseRecords, packSnapshots } from './snapshot-packing.js';
import { readRequest, writeInvitation } from './snapshot-request.js';
import type { Entity, World, WorldEntity } from './world.js';
import type { WorldSchema } from './world-schema.js';

/** The most snapshots that can await their acks. */
const RING_SIZE = 1024;
/**
 * While nothing changes, an empty snapshot goes this often, so that the client can follow the authority's clock. A
 * client that has stopped answering is also sent one packet this often.
 */
const HEARTBEAT_MS = 500;
/** A client is silent after this long without an ack, and two round trips more. */
const SILENCE_MS = 1000;
/** Starting afresh costs the whole world, so a client cannot have it more often than this. */
const RESTART_MS = 1000;
const REMOVAL_PRIORITY = 100;

/** How one client is served. */
export interface ClientOptions {
  /** The most that its snapshots take of the connection's rate. 128 KiB by default. */
  readonly bytesPerSecond?: number;
  /** Asked of each entity at each tick. The answer multiplies the type's priority, and 0 hides the entity. */
  relevance?(entity: Entity): number;
  /** Whether a tick flushes the connection, as it does by default. Turn it off to add more to the packet first. */
  readonly flush?: boolean;
}

/** A connection that an authority serves. */
export interface Client {
  /** The connection that was given to `attach`. */
  readonly connection: Connection;
  /** How many entities and removals it had yet to acknowledge at the last tick. */
  readonly pendingCount: number;
}

/** What the feeds of one authority share. */
export interface FeedSource {
  readonly schema: WorldSchema;
  readonly world: World;
  readonly rate: number;
  readonly compress: boolean;
}

interface SentSnapshot {
  readonly dispatches: readonly Dispatch[];
  /** The connection has reported it lost, though its ack may still come. */
  overdue: boolean;
}

/** Sends one client what has changed since what it acknowledged. */
export class SnapshotFeed implements Client {
  readonly [Symbol.toStringTag] = 'Client';
  readonly connection: Connection;
  pendingCount = 0;
  readonly #source: FeedSource;
  readonly #options: ClientOptions;
  /** At most two ticks' worth of the client's rate can be saved up. */
  readonly #budget: TokenBucket;
  readonly #lane: Lane;
  /** By id. Undefined where the client has never been told of an entity. */
  readonly #streams: (EntityStream | undefined)[] = [];
  readonly #ring = new SequenceRing<SentSnapshot>(RING_SIZE);
  #sequence = 0;
  #requested = false;
  #startedAtMs = -Infinity;
  #fullSnapshot: { transfer: Transfer; sequence: number } | undefined;
  #sentAtMs = -Infinity;
  #unansweredSinceMs = Infinity;
  #streak = 0;

  constructor(source: FeedSource, connection: Connection, options: ClientOptions) {
    const bytesPerSecond = checkNumber('bytesPerSecond', options.bytesPerSecond ?? 2 ** 17, 256, 2 ** 30);
    this.#budget = new TokenBucket(bytesPerSecond, 2 / source.rate);
    if (options.relevance !== undefined) checkFunction('relevance', options.relevance);
    this.connection = connection;
    this.#source = source;
    this.#options = options;
    this.#lane = connection.openLane(LANE, LANE_NAME, {
      receiveReliable: (payload) => this.#receiveRequest(payload),
      delivered: (sequence) => this.#delivered(sequence as number),
      lost: (sequence, nowMs) => this.#lost(sequence as number, nowMs),
    });
    if (connection.state === 'open') this.#lane.sendReliable(writeInvitation());
  }

  /** Sends the world as it was last captured, stamped with `timeMs`. */
  send(nowMs: number, timeMs: number): void {
    if (this.connection.state !== 'open') return;
    this.#followFullSnapshot(nowMs);
    // Only a client's first request gets a full snapshot, because a second may mean that the full snapshot failed.
    const joining = this.#startedAtMs === -Infinity;
    if (!this.#fullSnapshot) this.#start(nowMs);
    if (!this.#fullSnapshot && this.#startedAtMs > -Infinity) {
      const unsettled = this.#findUnsettled();
      const { world, rate, compress } = this.#source;
      const header = { tick: world.tick, timeMs, rate, streak: this.#streak, assumed: this.connection.ordered };
      if (!(joining && compress && this.#sendFullSnapshot(header, unsettled)))
        this.#sendChanges(header, unsettled, nowMs);
      this.pendingCount = unsettled.length;
      this.#streak = unsettled.length > 0 ? Math.min(this.#streak + 1, MAX_STREAK) : 0;
    }
    if (this.#options.flush !== false) this.connection.flush(nowMs);
  }

  #receiveRequest(payload: Uint8Array): void {
    const request = readRequest(payload, this.#source.schema);
    if (typeof request === 'string') this.connection.close(request);
    else this.#requested ||= request.again || this.#startedAtMs === -Infinity;
  }

  /** Answers a request, if there is one, by forgetting all that the client has acknowledged. */
  #start(nowMs: number): void {
    if (!this.#requested || nowMs - this.#startedAtMs < RESTART_MS) return;
    this.#requested = false;
    this.#startedAtMs = nowMs;
    this.#ring.clear();
    for (const stream of this.#streams) stream?.forget();
  }

  /** Gives each id a stream for what the client should now see under it, and returns those that are not settled. */
  #findUnsettled(): EntityStream[] {
    const { captured } = this.#source.world;
    const unsettled: EntityStream[] = [];
    for (let id = 0; id < captured.length; id++) {
      const priority = this.#priorityOf(captured[id]);
      const entity = priority > 0 ? captured[id] : undefined;
      let stream = this.#streams[id];
      if (stream?.entity !== entity) stream = new EntityStream(id, entity, stream);
      this.#streams[id] = stream;
      if (!stream || stream.settled) continue;
      stream.priority = entity ? priority : REMOVAL_PRIORITY;
      unsettled.push(stream);
    }
    return unsettled;
  }

  #priorityOf(entity: WorldEntity | undefined): number {
    if (!entity) return 0;
    if (!this.#options.relevance) return entity.type.priority;
    const relevance = checkNumber('the result of relevance', this.#options.relevance(entity), 0, Infinity);
    // An infinite priority would starve the rest.
    return entity.type.priority * Math.min(relevance, 1e6);
  }

  #sendChanges(header: SnapshotHeader, unsettled: readonly EntityStream[], nowMs: number): void {
    const { maxPayloadBytes } = this.connection;
    const silent = this.#isSilent(nowMs);
    const mostPackets = silent ? 1 : RING_SIZE;
    const bytes = Math.min(this.#budget.level(nowMs), this.connection.allowance(nowMs), mostPackets * maxPayloadBytes);
    if (bytes <= 0 || ((silent || unsettled.length === 0) && nowMs - this.#sentAtMs < HEARTBEAT_MS)) return;

    const plans = chooseRecords(unsettled, header.tick, bytes, maxPayloadBytes);
    for (const snapshot of packSnapshots(this.#source.schema, header, plans, maxPayloadBytes)) {
      const ringIsFull = this.#ring.get(this.#sequence - RING_SIZE)?.overdue === false;
      if (ringIsFull || !this.#lane.send(snapshot.bytes, nowMs, this.#sequence)) {
        for (const { dispatch, urgency } of snapshot.plans) dispatch.stream.urgency = urgency;
        continue;
      }
      this.#remember(snapshot.plans);
      this.#budget.spend(snapshot.bytes.length);
      this.#sentAtMs = nowMs;
      this.#unansweredSinceMs = Math.min(this.#unansweredSinceMs, nowMs);
    }
  }

  #isSilent(nowMs: number): boolean {
    return nowMs - this.#unansweredSinceMs > SILENCE_MS + 2 * (this.connection.roundTripMs ?? 0);
  }

  /** Returns false when the world is too large for a transfer, or empty. It then goes in packets. */
  #sendFullSnapshot(header: SnapshotHeader, unsettled: readonly EntityStream[]): boolean {
    const plans = unsettled.map((stream) => stream.plan(header.tick));
    const { bytes } = packSnapshots(this.#source.schema, header, plans)[0]!;
    if (plans.length === 0 || bytes.length > MAX_TRANSFER_BYTES) return false;
    this.#fullSnapshot = { transfer: this.#lane.transfer(bytes, { compress: true }), sequence: this.#sequence };
    this.#remember(plans);
    return true;
  }

  #followFullSnapshot(nowMs: number): void {
    if (!this.#fullSnapshot || this.#fullSnapshot.transfer.state === 'active') return;
    const { transfer, sequence } = this.#fullSnapshot;
    this.#fullSnapshot = undefined;
    if (transfer.state === 'done') this.#delivered(sequence);
    else this.#lost(sequence, nowMs);
  }

  #remember(plans: readonly Plan[]): void {
    const dispatches = plans.map((plan) => plan.dispatch);
    for (const dispatch of dispatches) dispatch.stream.sent(dispatch);
    this.#ring.set(this.#sequence++, { dispatches, overdue: false });
  }

  #delivered(sequence: number): void {
    this.#unansweredSinceMs = Infinity;
    for (const dispatch of this.#ring.take(sequence)?.dispatches ?? []) dispatch.stream.delivered(dispatch);
  }

  #lost(sequence: number, nowMs: number): void {
    const snapshot = this.#ring.get(sequence);
    if (!snapshot) return;
    // Its ack may only be late, so it stays in the ring, unless the client has stopped answering altogether.
    snapshot.overdue = true;
    if (this.#isSilent(nowMs)) this.#ring.take(sequence);
    for (const dispatch of snapshot.dispatches) dispatch.stream.lost(dispatch);
  }
}
