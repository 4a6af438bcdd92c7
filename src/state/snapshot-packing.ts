import { PriorityScheduler } from '../net/index.js';
import type { EntityStream, Plan } from './entity-stream.js';
import type { SnapshotHeader } from './snapshot-format.js';
import { SnapshotWriter } from './snapshot-writer.js';
import type { WorldSchema } from './world-schema.js';

/** A snapshot's own header and end, and the connection's share, for budgeting. */
const OVERHEAD_BYTES = 16;

/** One packet's worth of a tick. It can be decoded without the others. */
export interface PackedSnapshot {
  readonly bytes: Uint8Array;
  readonly plans: readonly Plan[];
  /** The urgency of its most urgent record. */
  readonly urgency: number;
}

const scheduler = /* @__PURE__ */ new PriorityScheduler<EntityStream>();

/** Chooses a tick's records. Unsent changes go first, by priority. Unacknowledged ones fill up the last packet. */
export function chooseRecords(
  unsettled: readonly EntityStream[],
  tick: number,
  budgetBytes: number,
  packetBytes: number,
): Plan[] {
  const plans: Plan[] = [];
  let bytes = OVERHEAD_BYTES;
  for (const stream of unsettled) {
    if (!stream.underway) scheduler.offer(stream, stream.priority, (stream.entity?.layout.maxBits ?? 0) / 8 + 10);
  }
  // However small the budget, the most urgent record goes. What it overspends is a debt.
  scheduler.spend(Math.max(1, budgetBytes - bytes), (stream) => {
    const plan = stream.plan(tick);
    plans.push(plan);
    bytes += plan.bytes;
    return plan.bytes;
  });
  const roomBytes = Math.min(budgetBytes, packetBytes * Math.ceil(bytes / packetBytes));
  for (const stream of unsettled) {
    if (!stream.underway) continue;
    const plan = stream.plan(tick);
    if ((bytes += plan.bytes) > roomBytes) break;
    plans.push(plan);
  }
  return plans.sort((a, b) => a.dispatch.stream.id - b.dispatch.stream.id);
}

function finish(writer: SnapshotWriter, plans: readonly Plan[]): PackedSnapshot {
  return { bytes: writer.finish(), plans, urgency: plans.reduce((most, plan) => Math.max(most, plan.urgency), 0) };
}

/**
 * Writes `plans`, which are in order of id, as snapshots of at most `maxBytes`; without that, as one full snapshot.
 * The most urgent comes first, so that a connection with no room for the last does not always cut the same entities.
 */
export function packSnapshots(
  schema: WorldSchema,
  header: SnapshotHeader,
  plans: readonly Plan[],
  maxBytes?: number,
): PackedSnapshot[] {
  const snapshots: PackedSnapshot[] = [];
  let writer = new SnapshotWriter(schema, header, maxBytes);
  let first = 0;
  for (const [i, { dispatch, coding }] of plans.entries()) {
    if (dispatch.stream.write(writer, coding)) continue;
    snapshots.push(finish(writer, plans.slice(first, i)));
    writer = new SnapshotWriter(schema, header, maxBytes);
    first = i;
    if (!dispatch.stream.write(writer, coding)) throw new RangeError(`an entity does not fit in ${maxBytes} bytes`);
  }
  snapshots.push(finish(writer, plans.slice(first)));
  return snapshots.sort((a, b) => b.urgency - a.urgency);
}
