import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { UserConfig } from 'vite';
import { sourceAliases } from '../scripts/source-aliases.js';
import { pageShell } from './common/page-shell.js';

const root = fileURLToPath(new URL('.', import.meta.url));

/** The playground's Vite settings. Every HTML file in demo/ is a page; `pages` builds only some of them. */
export function playgroundConfig(pages = readdirSync(root).filter((file) => file.endsWith('.html'))): UserConfig {
  return {
    root,
    base: './',
    appType: 'mpa',
    assetsInclude: ['**/*.glb', '**/*.pose'],
    resolve: { alias: sourceAliases },
    plugins: [pageShell()],
    build: {
      // three alone is over Vite's default warning size.
      chunkSizeWarningLimit: 1000,
      rolldownOptions: {
        input: Object.fromEntries(pages.map((page) => [basename(page, '.html'), root + page])),
        // The motion loader imports GLTFLoader on demand, and the pages need it from the start.
        checks: { ineffectiveDynamicImport: false },
      },
    },
  };
}

export default playgroundConfig();
