import { gzipSync } from 'node:zlib';
import { build, type Plugin, type Rolldown } from 'vite';
import { sourceAliases } from '../../scripts/source-aliases.js';

const ENTRY = 'virtual:game';

/** The bytes that these `export … from` lines bring into a game, minified and gzipped, without three or React. */
async function gzippedBytes(...lines: string[]): Promise<number> {
  const game: Plugin = {
    name: 'game',
    resolveId: (id) => (id === ENTRY ? id : undefined),
    load: (id) => (id === ENTRY ? lines.join('\n') : undefined),
  };
  const { output } = (await build({
    configFile: false,
    logLevel: 'error',
    resolve: { alias: sourceAliases },
    plugins: [game],
    build: {
      write: false,
      target: 'es2022',
      rolldownOptions: { input: ENTRY, external: /^(three|react|@react-three)/, preserveEntrySignatures: 'strict' },
    },
  })) as Rolldown.RolldownOutput;
  return output.reduce((sum, file) => sum + (file.type === 'chunk' ? gzipSync(file.code, { level: 9 }).length : 0), 0);
}

/** What a game's bundle grows by, for the usual sets of imports. */
export async function measureBundles(): Promise<{ imports: string; kB: number }[]> {
  const plugin = "export { createPoseSync } from 'posewire';";
  const bundles = {
    createPoseSync: [plugin],
    'createPoseSync and connectRoom': [plugin, "export { connectRoom } from 'posewire/transport';"],
    'createPoseSync and posewire/humanoid': [plugin, "export * from 'posewire/humanoid';"],
    'createPoseSync and posewire/vrm': [plugin, "export * from 'posewire/vrm';"],
    'createPoseSync and posewire/react': [plugin, "export * from 'posewire/react';"],
  };
  const sizes = [];
  for (const [imports, lines] of Object.entries(bundles))
    sizes.push({ imports, kB: (await gzippedBytes(...lines)) / 1000 });
  return sizes;
}
