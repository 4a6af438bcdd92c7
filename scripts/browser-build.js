// Bundles dist/ for pages that have an import map and no bundler.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const NODE_ONLY = ['./server'];
/** Kept out of the core, so that a worker, which has no import map, can load the other entries. */
const WITH_THREE = /dist[\\/](three|motion|humanoid|vrm|react)[\\/]/;

/** One file for each entry, over chunks that they share, so that a page has one copy of every class and table. */
export async function buildForBrowsers(root) {
  const { exports, peerDependencies, peerDependenciesMeta } = JSON.parse(readFileSync(join(root, 'package.json')));
  const entries = Object.entries(exports).filter(([path, target]) => target.default && !NODE_ONLY.includes(path));
  const peers = Object.keys({ ...peerDependencies, ...peerDependenciesMeta });
  await build({
    cwd: root,
    platform: 'browser',
    input: Object.fromEntries(entries.map(([path, target]) => [path.slice(2) || 'posewire', target.default])),
    external: (name) => peers.some((peer) => name === peer || name.startsWith(`${peer}/`)),
    plugins: [{ name: 'licences', generateBundle: emitLicences }],
    onLog(level, log, handle) {
      // "use client" means nothing to a page.
      if (log.code !== 'MODULE_LEVEL_DIRECTIVE') handle(log.code === 'UNRESOLVED_IMPORT' ? 'error' : level, log);
    },
    output: {
      dir: 'dist/browser',
      minify: true,
      // Left alone, the bundler would make some thirty chunks, and each is a request.
      codeSplitting: {
        groups: [
          { name: 'core', minShareCount: 2, test: (id) => !WITH_THREE.test(id) },
          { name: 'plugin', minShareCount: 2, test: /dist[\\/]three[\\/]/ },
        ],
      },
    },
  });
}

/** The packages that are bundled in ask that their notices go with them. */
function emitLicences(_, bundle) {
  const modules = Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? []);
  const folders = modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name } = JSON.parse(readFileSync(join(folder, 'package.json')));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`;
  });
  this.emitFile({ type: 'asset', fileName: 'THIRD-PARTY-LICENSES.txt', source: notices.join('\n\n') });
}
