import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { build, preview } from 'vite';
import { playgroundConfig } from '../../demo/vite.config.js';

/** Builds the playground, or some of its pages, and serves the static files from a sub-path on a free loopback port. */
export async function servePlayground(pages?: string[], define?: Record<string, string>) {
  const outDir = mkdtempSync(join(tmpdir(), 'posewire-playground-'));
  const base = playgroundConfig(pages);
  const config = { ...base, define, configFile: false as const, logLevel: 'error' as const };
  await build({ ...config, build: { ...base.build, outDir: join(outDir, 'site'), emptyOutDir: true } });
  const server = await preview({ ...config, build: { outDir }, preview: { host: '127.0.0.1', port: 0 } });
  return {
    url: `${server.resolvedUrls!.local[0]}site/`,
    httpServer: server.httpServer,
    async close() {
      await server.close();
      rmSync(outDir, { recursive: true, force: true });
    },
  };
}

/** Collects what no page may do: throw, log an error, ask for a missing file, or reach outside `url`'s origin. */
export function watchForFaults(page: Page, url: string): string[] {
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(`threw ${error.message}`));
  page.on('console', (message) => message.type() === 'error' && faults.push(`logged ${message.text()}`));
  page.on('response', (response) => response.status() >= 400 && faults.push(`missing ${response.url()}`));
  page.on('request', (request) => {
    const outside = /^https?:/.test(request.url()) && new URL(request.url()).origin !== new URL(url).origin;
    if (outside) faults.push(`requested ${request.url()}`);
  });
  return faults;
}

/** How many pixels wider than its window the page is. */
export function overflowPixels(page: Page): Promise<number> {
  return page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
}
