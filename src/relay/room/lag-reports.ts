import { type Lag, lagRecords } from '../../hosted/index.js';
import type { Member } from './member.js';

const NOTICED_LAG_MS = 5;
/** Lags change together, as when the relay is busy. A record for each, to everybody, would make it busier still. */
const REPORT_MS = 500;

/** Tells a room's players, and its other nodes, how long each member's poses take to reach their node. */
export class LagReports {
  readonly #members: ReadonlyMap<string, Member>;
  readonly #sendToNodes: (record: Uint8Array) => void;
  /** The readings since the last report. */
  readonly #readings = new Map<Member, number>();
  #reportAtMs = -Infinity;

  constructor(members: ReadonlyMap<string, Member>, sendToNodes: (record: Uint8Array) => void) {
    this.#members = members;
    this.#sendToNodes = sendToNodes;
  }

  note(member: Member, lagMs: number): void {
    this.#readings.set(member, lagMs);
  }

  /** Tells a newcomer what the others have been told. */
  greet(newcomer: Member): void {
    tell([newcomer], lagsOf([...this.#members.values()]));
  }

  /** The same for a node that has asked for everything, of the players on this one. */
  greetNodes(): void {
    const local = [...this.#members.values()].filter(({ lanes }) => lanes);
    for (const record of lagRecords(lagsOf(local))) this.#sendToNodes(record);
  }

  /** Nodes hear every reading of a player on this one. Players hear only of a change that would be noticed. */
  update(nowMs: number): void {
    if (this.#readings.size === 0 || nowMs < this.#reportAtMs) return;
    this.#reportAtMs = nowMs + REPORT_MS;
    const local: Lag[] = [];
    const changed: Lag[] = [];
    for (const [member, lagMs] of this.#readings) {
      if (this.#members.get(member.id) !== member) continue;
      if (member.lanes) local.push([member.id, lagMs]);
      if (Math.abs(lagMs - (member.lagMs ?? Infinity)) <= Math.max(NOTICED_LAG_MS, lagMs / 8)) continue;
      member.lagMs = lagMs;
      changed.push([member.id, lagMs]);
    }
    this.#readings.clear();
    for (const record of lagRecords(local)) this.#sendToNodes(record);
    tell([...this.#members.values()], changed);
  }
}

function lagsOf(members: readonly Member[]): Lag[] {
  return members.flatMap(({ id, lagMs }): Lag[] => (lagMs === undefined ? [] : [[id, lagMs]]));
}

function tell(members: readonly Member[], lags: readonly Lag[]): void {
  for (const record of lagRecords(lags))
    for (const { level, lanes } of members) if (level > 1) lanes?.sendRecord(record);
}
