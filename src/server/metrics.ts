import type { Traffic } from '../net/index.js';
import type { HostStats } from '../relay/index.js';
import { formatMetrics, Histogram, type Metric } from './prometheus.js';

/** What is read afresh for each scrape. */
export interface Readings {
  readonly host: HostStats;
  readonly sockets: number;
  readonly dataChannels: number;
  /** Undefined without NATS. */
  readonly natsConnected: boolean | undefined;
}

const TICK_BUCKETS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.033, 0.05, 0.1, 0.25, 1];

const gauge = (name: string, help: string, value: number): Metric => ({ name, type: 'gauge', help, value });

const counter = (name: string, help: string, value: Metric['value'], label = 'code'): Metric => ({
  name: `${name}_total`,
  type: 'counter',
  help,
  value,
  label,
});

const traffic = (name: string, help: string, { sent, received }: Traffic): Metric =>
  counter(name, help, { sent, received }, 'direction');

/** What the relay tells Prometheus. */
export class RelayMetrics {
  droppedLogEntries = 0;
  readonly #duration = new Histogram(
    'posewire_tick_duration_seconds',
    'How long a tick, or a round of sending between two, took.',
    TICK_BUCKETS,
  );
  readonly #lateness = new Histogram(
    'posewire_tick_lateness_seconds',
    'How late a tick or a round began.',
    TICK_BUCKETS,
  );
  readonly #refusals: Record<string, number> = {};

  onTick(lateMs: number, tookMs: number): void {
    this.#lateness.observe(lateMs / 1000);
    this.#duration.observe(tookMs / 1000);
  }

  onRefusal(code: string): void {
    this.#refusals[code] = (this.#refusals[code] ?? 0) + 1;
  }

  format({ host, sockets, dataChannels, natsConnected }: Readings): string {
    const { user, system } = process.cpuUsage();
    const { rss, heapUsed } = process.memoryUsage();
    return formatMetrics([
      gauge('posewire_rooms', 'Open rooms.', host.rooms),
      gauge('posewire_players', 'Players on this node.', host.players),
      gauge('posewire_remote_players', "Other nodes' players in this node's rooms.", host.remotePlayers),
      gauge('posewire_away_players', 'Players whose session waits for them to reconnect.', host.awayPlayers),
      gauge('posewire_resume_bytes', 'Bytes of reliable messages kept to be sent again.', host.resumeBytes),
      gauge('posewire_avatars', "Avatars in this node's rooms.", host.avatars),
      gauge('posewire_asset_bytes', 'Bytes of assets held.', host.assetBytes),
      gauge('posewire_clip_bytes', 'Bytes of memory that decoded clips take.', host.clipBytes),
      gauge('posewire_sockets', 'Open WebSockets.', sockets),
      gauge(
        'posewire_strain',
        'How often the rates of distant avatars have been halved to keep the ticks.',
        host.strain,
      ),
      gauge('posewire_half_open_sockets', 'WebSockets that have not joined yet.', host.halfOpen),
      gauge('posewire_data_channels', 'Players whose poses travel over WebRTC.', dataChannels),
      ...(natsConnected === undefined ? [] : [gauge('posewire_nats_connected', '1 while connected.', +natsConnected)]),
      counter('posewire_joins', 'Players let in.', host.joins),
      counter('posewire_disconnections', 'Connections that ended.', host.disconnections),
      counter('posewire_refused_sockets', 'Sockets that were turned away.', this.#refusals),
      counter('posewire_refused_packets', 'Packets, and things in them, that were refused.', host.refused),
      traffic('posewire_packets', 'Packets to and from players.', host.packets),
      traffic('posewire_bytes', 'Bytes to and from players, without transport framing.', host.bytes),
      traffic('posewire_bus_bytes', 'Bytes to and from other nodes.', host.busBytes),
      traffic('posewire_poses', 'Poses to and from players.', host.poses),
      counter('posewire_encoded_poses', 'Encodings that the sent poses took.', host.poses.encoded),
      counter('posewire_skipped_poses', 'Poses that a budget or a slow link left out.', host.poses.skipped),
      counter('posewire_ticks', 'Ticks taken.', host.ticks),
      counter('posewire_skipped_ticks', 'Ticks left out because the relay was late.', host.skippedTicks),
      counter('posewire_dropped_log_entries', 'Log entries that were not written.', this.droppedLogEntries),
      this.#duration,
      this.#lateness,
      counter('process_cpu_seconds', 'User and system CPU time.', (user + system) / 1e6),
      gauge('process_resident_memory_bytes', 'Resident memory.', rss),
      gauge('nodejs_heap_size_used_bytes', 'The JavaScript heap in use.', heapUsed),
    ]);
  }
}
