// A room with no sockets, on a virtual clock. It finds what a relay's own work would take were it never late.
import { createHost } from 'posewire/relay';
import { decodeDescription } from '../../src/avatar/messages.js';
import { decodeBundle } from '../../src/hosted/bundle.js';
import type { CopyingLink } from '../../src/net/index.js';
import { mean } from '../statistics.js';
import { hostOptionsOf, totalsOf } from './relay-setup.js';
import { type Outcome, RATE, type Scenario, TICK_MS, TOTALS } from './scenario.js';
import { prepareTapes, type Tape } from './tape.js';
import { TapePlayer } from './tape-player.js';

/** Enough for a hello, its answer and the first records. */
const JOINING_TICKS = 10;
/** Packets to players wait here. It holds a round's worth, even of a crowd's introductions. */
const DOWNLINK_BYTES = 2 ** 28;

/** Counts the poses that `player` gets of each other bot that moves. */
function countPoses(player: TapePlayer, own: number, tapes: readonly Tape[], isCounting: () => boolean): number[] {
  const counts = tapes.map(({ clips }, bot) => (bot === own || clips?.idles ? Infinity : 0));
  const botAt = new Map<number, number>();
  player.listener = {
    onRecord(record) {
      if (record.kind === 'describe')
        botAt.set(record.slot, decodeDescription(record.description)!.meta.index as number);
    },
    onBundle(bundle) {
      if (isCounting()) for (const { slot } of decodeBundle(bundle)!.entries) counts[botAt.get(slot)!]!++;
      return true;
    },
  };
  return counts;
}

/** Only the host's calls are timed. Those include one copy of each packet that it sends, as on a socket. */
export async function runReplay(scenario: Scenario): Promise<Outcome> {
  const { players, checkers, warmUpSeconds, seconds } = scenario;
  const { rig, tapes } = await prepareTapes(scenario);
  const host = createHost(hostOptionsOf(scenario));
  const downlink = Buffer.allocUnsafeSlow(DOWNLINK_BYTES);
  const toHost: (() => void)[] = [];
  const toBots: [bot: number, start: number, end: number][] = [];
  const received = tapes.map(() => 0);
  let [nowMs, usedBytes, busyMs, rounds] = [0, 0, 0, 0];
  let isCounting = false;

  const bots = tapes.map((tape, index) => {
    const link: CopyingLink = {
      ordered: true,
      copies: true,
      send(packet) {
        downlink.set(packet, usedBytes);
        toBots.push([index, usedBytes, (usedBytes += packet.length)]);
      },
    };
    const peer = host.accept(link, nowMs);
    const send = (packet: Uint8Array): void => void toHost.push(() => peer.receive(packet, nowMs));
    return new TapePlayer({ ordered: true, send }, index, rig, tape);
  });
  const counts = bots.slice(0, checkers).map((bot, index) => countPoses(bot, index, tapes, () => isCounting));

  function runTick(act: (bot: TapePlayer, index: number) => void): void {
    bots.forEach(act);
    const startMs = performance.now();
    for (const deliver of toHost.splice(0)) deliver();
    if (nowMs >= host.deadlineMs) rounds++;
    host.update(nowMs);
    busyMs += performance.now() - startMs;
    for (const [bot, start, end] of toBots.splice(0)) {
      bots[bot]!.connection.receive(downlink.subarray(start, end), nowMs);
      if (isCounting) received[bot]! += end - start;
    }
    usedBytes = 0;
    nowMs += TICK_MS + 1e-6;
  }

  function play(fromTick: number, toTick: number): void {
    for (let tick = fromTick; tick < toTick; tick++) {
      runTick((bot, index) => {
        const frame = tick - Math.floor((index * warmUpSeconds * RATE) / 3 / players);
        if (frame >= 0) bot.send(frame, nowMs);
      });
    }
  }

  for (let tick = 0; tick < JOINING_TICKS; tick++) runTick(({ connection }) => connection.flush(nowMs));
  play(0, warmUpSeconds * RATE);
  const before = totalsOf(host.stats, rounds);
  [busyMs, isCounting] = [0, true];
  play(warmUpSeconds * RATE, (warmUpSeconds + seconds) * RATE);
  const totals = totalsOf(host.stats, rounds);
  for (const name of TOTALS) totals[name] -= before[name];
  const { strain, players: ready } = host.stats;
  return {
    server: { ...totals, seconds, cpuSeconds: busyMs / 1000, players: ready, strain },
    meanBytesPerSecond: mean(received) / seconds,
    maxBytesPerSecond: Math.max(...received) / seconds,
    slowestHz: Math.min(...counts.flat()) / seconds,
    ready,
  };
}
