import { spawnSync } from 'node:child_process';
import { findProgram, IP } from './programs.js';

/**
 * The command line that runs `command` in a network namespace of its own with only loopback up, where ICE can find no
 * other address. The command keeps the process id. Undefined where the system allows no such namespace.
 */
export function withLoopbackOnly(command: readonly string[]): [string, string[]] | undefined {
  const ip = findProgram(IP);
  if (!ip) return undefined;
  const prefix = ['--net', '--map-root-user', 'sh', '-c', '"$0" link set lo up && exec "$@"', ip];
  return spawnSync('unshare', [...prefix, 'true']).status === 0 ? ['unshare', [...prefix, ...command]] : undefined;
}
