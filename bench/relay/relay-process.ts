// The relay under test. It is forked with a scenario, says where it listens, and answers requests for readings.
import { createRelayServer } from 'posewire/server';
import { takeCensus } from '../heap-census.js';
import { LoadWindow, type WindowRequest } from './load-window.js';
import { BUDGET_BYTES_PER_SECOND, RATE, type Scenario } from './scenario.js';

const { carrier, players, tiered, relayRate = RATE } = JSON.parse(process.argv[2]!) as Scenario;
const nats = process.argv[3];
const { host, url } = await createRelayServer({
  port: 0,
  rate: relayRate,
  capacity: players,
  ...(nats && { nats }),
  webrtc: carrier === 'webrtc',
  ...(tiered ? { bytesPerSecond: BUDGET_BYTES_PER_SECOND } : { fullRateMetres: Infinity }),
});
let rounds = 0;
let mostStrain = 0;
const { update } = host;
host.update = (nowMs) => {
  if (nowMs >= host.deadlineMs) rounds++;
  update(nowMs);
};
// Strain lasts for seconds, so this misses none.
setInterval(() => (mostStrain = Math.max(mostStrain, host.stats.strain)), 1000);
const load = new LoadWindow(() => {
  const { poses, packets, bytes, busBytes, players, strain } = host.stats;
  const most = Math.max(mostStrain, strain);
  mostStrain = strain;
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
    players,
    strain: most,
  };
});
process.on('message', (request: WindowRequest | 'memory') => {
  if (request !== 'memory') return load.open(request);
  const { players, joins } = host.stats;
  void takeCensus().then((census) => process.send!({ ...census, players, joins }));
});
process.on('disconnect', () => process.exit());
process.send!(url);
