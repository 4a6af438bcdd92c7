// The relay under test. It is forked with a scenario, says where it listens, and answers requests for readings.
import { createRelayServer } from 'posewire/server';
import { takeCensus } from '../heap-census.js';
import { LoadWindow, type WindowRequest } from './load-window.js';
import { hostOptionsOf, totalsOf } from './relay-setup.js';
import type { Scenario } from './scenario.js';

const scenario = JSON.parse(process.argv[2]!) as Scenario;
const nats = process.argv[3];
const { host, url } = await createRelayServer({
  ...hostOptionsOf(scenario),
  port: 0,
  webrtc: scenario.carrier === 'webrtc',
  ...(nats && { nats }),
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
  const { stats } = host;
  const strain = Math.max(mostStrain, stats.strain);
  mostStrain = stats.strain;
  return { ...totalsOf(stats, rounds), players: stats.players, strain };
});
process.on('message', (request: WindowRequest | 'memory') => {
  if (request !== 'memory') return load.open(request);
  const { players, joins } = host.stats;
  void takeCensus().then((census) => process.send!({ ...census, players, joins }));
});
process.on('disconnect', () => process.exit());
process.send!(url);
