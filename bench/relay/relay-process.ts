// The relay under test. It is forked with a scenario, says where it listens, and answers requests for readings.
import { createRelayServer } from 'posewire/server';
import { takeCensus } from '../heap-census.js';
import { LoadWindow, type WindowRequest } from './load-window.js';
import { BUDGET_BYTES_PER_SECOND, RATE, type Scenario } from './scenario.js';

const { carrier, players, tiered } = JSON.parse(process.argv[2]!) as Scenario;
const { host, url } = await createRelayServer({
  port: 0,
  rate: RATE,
  capacity: players,
  webrtc: carrier === 'webrtc',
  ...(tiered ? { bytesPerSecond: BUDGET_BYTES_PER_SECOND } : { fullRateMetres: Infinity }),
});
let rounds = 0;
const { update } = host;
host.update = (nowMs) => {
  if (nowMs >= host.deadlineMs) rounds++;
  update(nowMs);
};
const load = new LoadWindow(() => {
  const { ticks, poses, bytes, players, strain } = host.stats;
  return { ticks, rounds, posesSent: poses.sent, posesEncoded: poses.encoded, bytesSent: bytes.sent, players, strain };
});
process.on('message', (request: WindowRequest | 'memory') => {
  if (request !== 'memory') return load.open(request);
  const { players, joins } = host.stats;
  void takeCensus().then((census) => process.send!({ ...census, players, joins }));
});
process.on('disconnect', () => process.exit());
process.send!(url);
