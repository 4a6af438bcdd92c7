import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build, type Rolldown } from 'vite';

/** The bytes of a package entry with all that it imports, minified and gzipped, less what `external` matches. */
export async function gzippedBytes(layer: string, external: RegExp): Promise<number> {
  const input = fileURLToPath(new URL(`../../src/${layer}/public.ts`, import.meta.url));
  const { output } = (await build({
    configFile: false,
    logLevel: 'error',
    build: {
      write: false,
      target: 'es2022',
      rolldownOptions: { input, external: (id) => external.test(id), preserveEntrySignatures: 'strict' },
    },
  })) as Rolldown.RolldownOutput;
  return output.reduce((sum, file) => sum + (file.type === 'chunk' ? gzipSync(file.code, { level: 9 }).length : 0), 0);
}
