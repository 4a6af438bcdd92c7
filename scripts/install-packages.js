// Runs `npm ci` when node_modules is missing or behind the lock file. Plain JavaScript, as nothing is installed yet.
// `node scripts/install-packages.js [folder]`
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL(`../${process.argv[2] ?? '.'}/`, import.meta.url);
const packagesIn = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8')).packages;

function isInstalled() {
  if (!existsSync(new URL('node_modules/.package-lock.json', root))) return false;
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, wanted]) => path === '' || wanted.optional || installed[path]?.version === wanted.version,
  );
}

if (!isInstalled()) {
  // npm's output goes to stderr, so that `npm run -s bench -- --json` prints only JSON on a fresh clone.
  const options = { cwd: root, stdio: ['inherit', 2, 2], shell: true };
  process.exit(spawnSync('npm ci --include=dev --no-audit --no-fund', options).status ?? 1);
}
