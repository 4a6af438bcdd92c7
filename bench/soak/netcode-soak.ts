import { isDeepStrictEqual } from 'node:util';
import { field } from 'posewire/schema';
import { createAuthority, createReplica, defineEntity } from 'posewire/state';
import { createRandom } from '../../src/base/index.js';
import { retainedBytes } from '../statistics.js';
import { CheckedTraffic, TRAFFIC_DECLARATIONS } from './checked-traffic.js';
import { ConnectionPair } from './connection-pair.js';

export interface NetcodeSoakOptions {
  readonly seed: number;
  /** Each round is traffic for `roundSeconds`, and then a pause until all has arrived and been checked. */
  readonly rounds: number;
  readonly roundSeconds: number;
  /** How many entities the world holds. */
  readonly crateCount: number;
  readonly maxPacketBytes?: number;
  /** Measures memory after each round. By default it is the whole heap, which is quick to read but noisy. */
  measureBytes?(): Promise<number>;
}

export interface NetcodeSoakResult {
  /** Broken promises, in words. */
  readonly faults: readonly string[];
  readonly simulatedSeconds: number;
  /** The fewer of the two directions' packets. The sequence number wraps at 65,536. */
  readonly packetsEachWay: number;
  readonly reliableMessages: number;
  readonly files: number;
  readonly calls: number;
  readonly roundsConverged: number;
  /** Memory in use after each round. */
  readonly retainedBytes: readonly number[];
}

const TICK_MS = 1000 / 60;
const MAX_FILE_BYTES = 2 ** 19;
const MAX_PAUSE_SECONDS = 300;
/** An authority keeps the lost among its last 1,024 snapshots, whose size swings by a megabyte. Tiny ones replace them. */
const DRILL_SECONDS = 30;

const place = field.integer(0, 9999);
const Crate = defineEntity('crate', { x: place, y: place });

/** Runs every channel both ways, and a changing world, over the `hostile` preset on a virtual clock. */
export async function soakNetcode(options: NetcodeSoakOptions): Promise<NetcodeSoakResult> {
  const { seed, rounds, roundSeconds, crateCount, maxPacketBytes, measureBytes = retainedBytes } = options;
  const random = createRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const both = { declarations: TRAFFIC_DECLARATIONS, maxPacketBytes };
  const pair = new ConnectionPair({ conditions: 'hostile', seed, both });
  const { client, server } = pair;
  const authority = createAuthority({ types: [Crate], rate: 60 });
  authority.attach(server);
  const replica = createReplica(client, { types: [Crate] });
  const flows = [new CheckedTraffic(client, server, 6, random), new CheckedTraffic(server, client, 7, random)];
  pair.open();

  function play(): void {
    for (const flow of flows) {
      flow.tick(pair.nowMs);
      if (flow.unfinishedFiles < 3) flow.sendFile(below(MAX_FILE_BYTES));
      if (random() < 0.001) flow.cancelFile();
    }
    const crates = authority.all(Crate);
    if (crates.length < crateCount) authority.spawn(Crate, { x: below(10_000), y: below(10_000) });
    else if (random() < 0.2) crates[below(crates.length)]!.despawn();
    for (const { state } of crates) if (random() < 0.05) state.x = (state.x + below(20)) % 10_000;
  }

  function nudgeOneCrate(): void {
    const { state } = authority.all(Crate)[0]!;
    state.x = (state.x + 1) % 10_000;
  }

  async function runSecond(onTick?: () => void): Promise<void> {
    for (let tick = 0; tick < 60; tick++) {
      onTick?.();
      authority.tick(pair.nowMs);
      client.flush(pair.nowMs);
      pair.run(TICK_MS);
      replica.update(pair.nowMs);
    }
    // Lets the calls' promises settle.
    await new Promise(setImmediate);
  }

  const converged = (): boolean =>
    replica.entities.size === authority.entities.size &&
    authority.all(Crate).every(({ id, state }) => isDeepStrictEqual(replica.entities.get(id)?.latest, state));
  const settled = (): boolean => flows.every((flow) => flow.settled && flow.arrived.calls === flow.sent.calls);

  const faults: string[] = [];
  const retained: number[] = [];
  let roundsConverged = 0;
  for (let round = 0; round < rounds && !client.closure && !server.closure; round++) {
    for (let second = 0; second < roundSeconds; second++) await runSecond(play);
    for (let second = 0; second < MAX_PAUSE_SECONDS && !(settled() && converged()); second++) await runSecond();
    if (!settled()) faults.push(`round ${round}: reliable data never arrived`);
    if (converged()) roundsConverged++;
    for (let second = 0; second < DRILL_SECONDS; second++) await runSecond(nudgeOneCrate);
    retained.push(await measureBytes());
  }
  for (const { closure } of [client, server]) if (closure) faults.push(`the connection closed: ${closure.reason}`);

  const total = (kind: 'commands' | 'files' | 'calls'): number => flows[0]!.arrived[kind] + flows[1]!.arrived[kind];
  return {
    faults: [...faults, ...flows.flatMap((flow) => flow.faults)],
    simulatedSeconds: pair.nowMs / 1000,
    packetsEachWay: Math.min(pair.up.stats.sent, pair.down.stats.sent),
    reliableMessages: total('commands'),
    files: total('files'),
    calls: total('calls'),
    roundsConverged,
    retainedBytes: retained,
  };
}
