import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { build, preview } from 'vite';
import { CHROMIUM, requireProgram } from '../../scripts/programs.js';
import { sourceAliases } from '../../scripts/source-aliases.js';

/** Headless Chromium with software WebGL. It resolves no name but localhost. */
export function launchChromium(extraArgs: string[] = []) {
  return chromium.launch({
    executablePath: requireProgram(CHROMIUM),
    args: [
      '--use-angle=swiftshader',
      '--enable-unsafe-swiftshader',
      '--disable-quic',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
      ...extraArgs,
    ],
  });
}

/** Bundles the folder that holds an index.html, and serves it on a free loopback port. */
export async function servePage(folder: URL) {
  const outDir = mkdtempSync(join(tmpdir(), 'posewire-page-'));
  const config = {
    configFile: false as const,
    root: fileURLToPath(folder),
    logLevel: 'error' as const,
    resolve: { alias: sourceAliases },
    build: { outDir, emptyOutDir: true, minify: false },
  };
  await build(config);
  const server = await preview({ ...config, preview: { host: '127.0.0.1', port: 0 } });
  return {
    url: server.resolvedUrls!.local[0]!,
    async close() {
      await server.close();
      rmSync(outDir, { recursive: true, force: true });
    },
  };
}
