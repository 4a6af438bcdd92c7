// Compiles src/ to a clean dist/, and bundles that into dist/browser/.
import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildForBrowsers } from './browser-build.js';

const root = new URL('..', import.meta.url);
rmSync(new URL('dist', root), { recursive: true, force: true });
const { status } = spawnSync('tsc -p tsconfig.build.json', { cwd: root, stdio: 'inherit', shell: true });
if (status !== 0) process.exit(status ?? 1);
chmodSync(new URL('dist/cli/main.js', root), 0o755);
await buildForBrowsers(fileURLToPath(root));
