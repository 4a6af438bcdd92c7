import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { NATS_SERVER, requireProgram } from '../../scripts/programs.js';

/** The unit of the times in `/proc`. */
const JIFFIES_PER_SECOND = 100;

/** Starts a real nats-server on a free port of loopback. Its CPU time is NaN except on Linux. */
export async function startNats(): Promise<{ url: string; cpuSeconds(): number; stop(): Promise<void> }> {
  const child = spawn(requireProgram(NATS_SERVER), ['-a', '127.0.0.1', '-p', '-1']);
  const exited = once(child, 'exit');
  for await (const line of createInterface(child.stderr)) {
    const address = /client connections on (\S+)/.exec(line)?.[1];
    if (!address) continue;
    return {
      url: `nats://${address}`,
      cpuSeconds() {
        if (process.platform !== 'linux') return NaN;
        const [user, system] = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ').slice(13);
        return (Number(user) + Number(system)) / JIFFIES_PER_SECOND;
      },
      async stop() {
        child.kill('SIGKILL');
        await exited;
      },
    };
  }
  throw new Error('nats-server ended before it listened');
}
