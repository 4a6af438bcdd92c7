// Installs the programs that the tests need and this machine lacks, through apt or Homebrew.
import { spawnSync } from 'node:child_process';
import { CHROMIUM, findProgram, FIREFOX, IP, NATS_SERVER, OPENSSL, requireProgram } from './programs.js';

function run(...words: string[]): void {
  console.log(words.join(' '));
  spawnSync(words[0]!, words.slice(1), { stdio: 'inherit' });
}

const needed = [CHROMIUM, FIREFOX, NATS_SERVER, OPENSSL, ...(process.platform === 'linux' ? [IP] : [])];
const missing = needed.filter((program) => !findProgram(program));

if (missing.length > 0 && process.platform === 'linux') {
  const apt = [...(process.getuid?.() === 0 ? [] : ['sudo']), 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get'];
  run(...apt, 'update', '-qq');
  run(...apt, 'install', '-y', '-qq', '--no-install-recommends', ...missing.map(({ commands }) => commands[0]));
} else if (missing.length > 0 && process.platform === 'darwin') {
  run('brew', 'install', ...missing.map(({ brew, commands }) => brew ?? commands[0]));
}
needed.forEach(requireProgram);
