// Runs the scenario that it is given as JSON, and prints the outcome as JSON.
import { runLoad } from './load-run.js';
import type { Scenario } from './scenario.js';

const outcome = await runLoad(JSON.parse(process.argv[2]!) as Scenario);
// The bots' sockets and threads would keep the process alive.
process.stdout.write(JSON.stringify(outcome), () => process.exit(0));
