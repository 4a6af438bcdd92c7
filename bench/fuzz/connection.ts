import type { Connection } from 'posewire/net';
import { createRandom } from '../../src/base/index.js';
import { mutate } from './support/mutation.js';
import { CheckedTraffic, TRAFFIC_DECLARATIONS } from '../soak/checked-traffic.js';
import { ConnectionPair } from '../soak/connection-pair.js';

/**
 * `schedule` drops, repeats and replays packets, also from the connection before. `invalid` adds packets that must be
 * refused. Every promise must hold under both. `mutated` adds damaged packets: one that still parses can break
 * promises, since integrity is the link's job, but nothing may throw or hang.
 */
const MODES = ['schedule', 'invalid', 'mutated', 'mutated'] as const;
const TICKS = 60;
const UNKNOWN_TAG = 0xee;

interface Captured {
  readonly packet: Uint8Array;
  readonly toServer: boolean;
}

function checkCounters(connection: Connection): void {
  const { channels, queuedBytes, roundTripMs = 0, jitterMs, loss, bytesPerSecond } = connection.stats;
  const totals = Object.values(channels).flatMap(({ sent, received }) => [sent, received]);
  const figures = [...totals, queuedBytes, roundTripMs, jitterMs, loss, bytesPerSecond];
  if (!figures.every((figure) => figure >= 0 && figure < Infinity)) throw new Error(`bad stats: ${figures.join()}`);
}

/** One connection from hello to the end of its traffic. Returns how many packets it tampered with. */
function runSession(random: () => number, startMs: number, captured: Captured[]): number {
  const pick = <T>(choices: readonly T[]): T => choices[Math.floor(random() * choices.length)]!;
  const mode = pick(MODES);
  const ordered = random() < 0.4;
  const pair = new ConnectionPair({
    ordered,
    seed: Math.floor(random() * 2 ** 30),
    conditions: pick(['perfect', 'wifi', 'bad-wifi', '4g'] as const),
    both: { declarations: TRAFFIC_DECLARATIONS, maxPacketBytes: pick([512, 1200, 4000]) },
  });
  pair.nowMs = startMs;
  const { client, server } = pair;
  const flows = [new CheckedTraffic(client, server, 0, random), new CheckedTraffic(server, client, 1, random)];
  let inputs = 0;
  let tainted = false;

  const tamper = (packet: Uint8Array, receiver: Connection): boolean => {
    if (mode === 'mutated') {
      inputs++;
      if (receiver.receive(mutate(packet, random), pair.nowMs) === undefined) tainted = true;
    } else if (mode === 'invalid' && receiver.state === 'open' && server.stats.packets.received > 1) {
      const isData = packet[0]! >= 0xfb;
      const code = isData ? receiver.receive(Uint8Array.of(...packet, UNKNOWN_TAG, 0), pair.nowMs) : 'skipped';
      if (code === undefined) throw new Error('a packet with an unknown frame was accepted');
      if (isData) inputs++;
    } else if (mode === 'schedule' && !ordered) {
      inputs++;
      captured[Math.floor(random() * Math.min(captured.length + 1, 500))] = { packet, toServer: receiver === server };
      const replay = pick(captured);
      // A server belongs to the first hello that it hears, so an old one may only come after the real one.
      if (server.state === 'open') (replay.toServer ? server : client).receive(replay.packet, pair.nowMs);
      return random() > 0.2;
    }
    return true;
  };

  pair.onPacket = tamper;
  for (let tick = 0; tick < TICKS; tick++) {
    for (const flow of flows) {
      flow.tick(pair.nowMs);
      if (random() < 0.05) flow.sendFile(Math.floor(random() ** 2 * 20_000));
      if (random() < 0.02) flow.cancelFile();
    }
    if (ordered && random() < 0.05) {
      if (random() < 0.6) pair.addSideLink({ conditions: 'wifi', seed: tick });
      else pick([client, server]).setSideLink(undefined);
    }
    if (random() < 0.5) pick([client, server]).flush(pair.nowMs);
    pair.run(random() * 50);
  }
  pair.onPacket = undefined;
  const settled = pair.run(tainted ? 1000 : 60_000, () => flows.every((flow) => flow.settled));
  const [fault] = flows.flatMap((flow) => flow.faults);
  if (!tainted && (fault || !settled)) throw new Error(`${mode}: ${fault ?? 'reliable data never arrived'}`);
  for (const connection of [client, server]) {
    checkCounters(connection);
    connection.close();
  }
  if (!pair.run(20_000, () => client.state === 'closed' && server.state === 'closed')) throw new Error('never closed');
  return inputs;
}

/** Tampers with about `inputs` packets of live connections, and throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  let captured: Captured[] = [];
  let done = 0;
  for (let session = 0; done < inputs; session++) {
    // Sessions are told apart by 16 bits, so packets are only replayed into the next few.
    if (session % 8 === 0) captured = [];
    try {
      done += runSession(random, session * 100_000, captured);
    } catch (cause) {
      throw new Error(`connection fuzz, seed ${seed}, session ${session}: ${(cause as Error).message}`, { cause });
    }
  }
  return done;
}
