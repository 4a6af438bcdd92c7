import { checkFinite, checkFunction, Emitter, type Subscribe } from '../base/index.js';
import { BitReader } from '../bits/index.js';
import type { Connection } from '../net/index.js';
import { type Message, PaddedReader } from '../schema/index.js';
import type { EntityView } from './entity-track.js';
import type { EntityType } from './entity-type.js';
import { ReplicaPlayhead, type TimelineOptions } from './replica-playhead.js';
import { LANE, LANE_NAME, readHeader } from './snapshot-format.js';
import { readRecords, type SnapshotRefusal } from './snapshot-reader.js';
import { writeRequest } from './snapshot-request.js';
import { TrackTable } from './track-table.js';
import { resolveWorld, type WorldOptions } from './world-schema.js';

/** The least time between two requests for the whole world. */
const REQUEST_MS = 1000;

/** How a replica runs. */
export interface ReplicaOptions extends WorldOptions, TimelineOptions {}

/** What a replica reports, from within `update`, when the moment of each is shown. */
export interface ReplicaEvents {
  /** An entity has appeared. */
  spawn: [entity: EntityView];
  /** An entity has gone. */
  despawn: [entity: EntityView];
}

/** Running totals of snapshots. */
export interface ReplicaStats {
  /** Snapshots that were read. */
  readonly accepted: number;
  /** Snapshots that were refused, by code. */
  readonly refused: Readonly<Record<SnapshotRefusal, number>>;
}

/** A client's copy of an authority's entities. It has no socket, timer or clock. */
export interface Replica {
  /** The entities on screen as of the last `update`, by id. */
  readonly entities: ReadonlyMap<number, EntityView>;
  /** The moment that the last `update` showed, on the authority's clock; undefined before the first snapshot. */
  readonly timeMs: number | undefined;
  /** How many snapshots it has accepted and refused. */
  readonly stats: ReplicaStats;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<ReplicaEvents>;
  /** The entities of `type`, and of the types that extend it. */
  all<T>(type: EntityType<T>): EntityView<T>[];
  /** Sends the authority a message from the connection's declarations, for its `onCommand`. */
  command<T>(message: Message<T>, value: NoInfer<T>): void;
  /**
   * Moves every view to the moment due at `nowMs`. Call it each frame. Once the connection has closed, it despawns them
   * all.
   */
  update(nowMs: number): void;
}

/** Follows the authority at the other end of `connection`, which need not be open yet. */
export function createReplica(connection: Connection, options: ReplicaOptions): Replica {
  checkFunction('connection.openLane', connection?.openLane);
  const schema = resolveWorld(options);
  const timeline = new ReplicaPlayhead(options);
  const table = new TrackTable(timeline);
  const errors: unknown[] = [];
  const emitter = new Emitter<ReplicaEvents>((error) => errors.push(error));
  const stats = { accepted: 0, refused: { malformed: 0, 'missing-reference': 0, 'too-large': 0 } };
  /** Whether the authority's invitation has been answered. That is done only once. */
  let invited = false;
  /** Whether the authority may believe that this replica has a snapshot which it lacks. */
  let astray = false;
  let askedAtMs = -Infinity;

  function receive(payload: Uint8Array, nowMs: number, full: boolean): boolean {
    const reader = full ? new PaddedReader(payload) : new BitReader(payload);
    const header = readHeader(reader, timeline.newest?.tick, timeline.timeAt(nowMs));
    const records = readRecords(reader, schema, header.tick, table.findReference);
    const accepted = typeof records !== 'string';
    if (accepted) {
      stats.accepted++;
      timeline.observe(header, nowMs, full);
      for (const record of records) table.apply(record, header, nowMs);
    } else {
      stats.refused[records]++;
      // Where there are no acks to withhold, the authority does not learn of a refusal unless it is told.
      astray ||= full || header.assumed || connection.ordered;
    }
    if (astray && nowMs - askedAtMs >= REQUEST_MS) {
      lane.sendReliable(writeRequest(schema, true));
      astray = false;
      askedAtMs = nowMs;
    }
    return accepted;
  }

  const lane = connection.openLane(LANE, LANE_NAME, {
    receive: (payload, nowMs) => receive(payload, nowMs, false),
    receiveLarge: (payload, _transfer, nowMs) => void receive(payload, nowMs, true),
    receiveReliable() {
      if (!invited) lane.sendReliable(writeRequest(schema, false));
      invited = true;
    },
  });
  lane.sendReliable(writeRequest(schema, false));
  // A cancel can cross with the last parts of a full snapshot, and the authority then counts it as delivered.
  connection.on('progress', ({ name, state }) => {
    astray ||= name === LANE_NAME && (state === 'cancelled' || state === 'failed');
  });

  return {
    entities: table.shown,
    get timeMs() {
      return timeline.shownMs > -Infinity ? timeline.shownMs : undefined;
    },
    stats,
    on: emitter.on,
    all: <T>(type: EntityType<T>) => [...table.shown.values()].filter((view) => view.is(type)) as EntityView<T>[],
    command: (message, value) => connection.send(message, value),
    update(nowMs) {
      checkFinite('nowMs', nowMs);
      if (connection.state === 'closed') for (const view of table.clear()) emitter.emit('despawn', view);
      else if (timeline.newest) {
        timeline.shownMs = timeline.timeAt(nowMs) ?? -Infinity;
        table.advance(timeline.shownMs, (change, view) => emitter.emit(change, view));
      }
      // A listener's error is thrown only now, so that every other event has fired.
      if (errors.length > 0) throw errors.splice(0)[0];
    },
  };
}
