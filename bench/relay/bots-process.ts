// Runs the scenario that it is given as JSON, and prints the outcome as JSON.
import { runLoad } from './load-run.js';
import { runReplay } from './replay-run.js';
import type { Scenario } from './scenario.js';

const scenario = JSON.parse(process.argv[2]!) as Scenario;
const outcome = await (scenario.carrier === 'replay' ? runReplay : runLoad)(scenario);
// The bots' sockets and threads would keep the process alive.
process.stdout.write(JSON.stringify(outcome), () => process.exit(0));
