import { defineMessage, field } from 'posewire/schema';
import { ConnectionPair, type PairOptions } from '../soak/connection-pair.js';
import { noise, sha256 } from '../soak/payloads.js';

export const TICK_MS = 1000 / 30;
const POSE_BYTES = 60;

const File = defineMessage('file', { data: field.bytes(2 ** 23) }, { channel: 'large' });
const Chat = defineMessage('chat', { sentAtMs: field.float64() });

export interface TransferRun {
  /** The file's size over the time from the call to its arrival, whole and with the right hash. */
  readonly bytesPerSecond: number;
  /** All that the sender put on the link in that time, over that time. */
  readonly wireBytesPerSecond: number;
  /** For each pose and chat line that arrived, its delay beyond the link's latency. */
  readonly poseDelaysMs: readonly number[];
  readonly chatDelaysMs: readonly number[];
  /** Poses that the connection had no allowance for. */
  readonly posesHeld: number;
  readonly resent: number;
}

/** Sends one file on a fresh connection, beside a pose every tick and a chat line every tenth. */
export function runTransfer(fileBytes: number, options: PairOptions): TransferRun {
  const pair = new ConnectionPair({ ...options, both: { ...options.both, declarations: [File, Chat] } }).open();
  const { client, server } = pair;
  const { latencyMs } = pair.up.conditions;
  const data = noise(fileBytes, options.seed ?? 1);
  const poseDelaysMs: number[] = [];
  const chatDelaysMs: number[] = [];
  let arrived: Uint8Array | undefined;

  const poses = client.openLane(0, 'poses', {});
  server.openLane(0, 'poses', {
    receive: (pose, nowMs) => void poseDelaysMs.push(nowMs - Buffer.from(pose).readDoubleLE() - latencyMs),
  });
  server.onMessage(Chat, ({ sentAtMs }) => chatDelaysMs.push(pair.nowMs - sentAtMs - latencyMs));
  server.onMessage(File, (file) => (arrived = file.data));

  const startMs = pair.nowMs;
  const startBytes = pair.up.stats.sentBytes;
  const pose = Buffer.alloc(POSE_BYTES);
  let posesHeld = 0;
  client.transfer(File, { data });
  for (let tick = 0; !arrived; tick++) {
    if (client.closure || tick > 30 * 600) throw new Error(`the file never arrived: ${client.closure?.reason}`);
    pose.writeDoubleLE(pair.nowMs);
    if (!poses.send(pose, pair.nowMs)) posesHeld++;
    if (tick % 10 === 0) client.send(Chat, { sentAtMs: pair.nowMs });
    client.flush(pair.nowMs);
    pair.run(TICK_MS, () => arrived !== undefined);
  }
  if (sha256(arrived) !== sha256(data)) throw new Error('the file arrived damaged');
  const seconds = (pair.nowMs - startMs) / 1000;
  return {
    bytesPerSecond: fileBytes / seconds,
    wireBytesPerSecond: (pair.up.stats.sentBytes - startBytes) / seconds,
    poseDelaysMs,
    chatDelaysMs,
    posesHeld,
    resent: client.stats.resent,
  };
}
