#!/usr/bin/env node
import { runCommandLine } from './command-line.js';

// A reader that stops early, as `head` does, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});
process.exitCode = await runCommandLine(process.argv.slice(2), process);
// The NATS client keeps its socket to a server that never answered, which would keep a failed command alive.
if (process.exitCode !== 0) setTimeout(() => process.exit(), 1000).unref();
