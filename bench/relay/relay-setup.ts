import type { HostOptions, HostStats } from 'posewire/relay';
import { BUDGET_BYTES_PER_SECOND, RATE, type Scenario, type Totals } from './scenario.js';

/** The options of the relay under test. */
export function hostOptionsOf({
  players,
  tiered,
  relayRate = RATE,
}: Scenario): Pick<HostOptions, 'rate' | 'capacity' | 'bytesPerSecond' | 'fullRateMetres'> {
  const reach = tiered ? { bytesPerSecond: BUDGET_BYTES_PER_SECOND } : { fullRateMetres: Infinity };
  return { rate: relayRate, capacity: players, ...reach };
}

export function totalsOf({ poses, packets, bytes, busBytes }: HostStats, rounds: number): Totals {
  return {
    rounds,
    posesSent: poses.sent,
    posesReceived: poses.received,
    posesEncoded: poses.encoded,
    packetsSent: packets.sent,
    packetsReceived: packets.received,
    bytesSent: bytes.sent,
    bytesReceived: bytes.received,
    busBytesSent: busBytes.sent,
  };
}
