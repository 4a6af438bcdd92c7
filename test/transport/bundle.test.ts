import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { expect, test } from 'vitest';

test('a browser bundle of posewire/transport holds nothing of Node, of three or of the host', async () => {
  const entry = fileURLToPath(new URL('../../src/transport/public.ts', import.meta.url));
  const lib = { entry, formats: ['es' as const] };
  const [{ output }]: any = await build({ configFile: false, logLevel: 'error', build: { write: false, lib } });
  expect(output).toHaveLength(1);
  const { moduleIds, imports, dynamicImports } = output[0];
  expect([...imports, ...dynamicImports]).toEqual([]);
  expect(moduleIds).toContainEqual(expect.stringContaining('remote-room'));
  const foreign = /node_modules\/(?!fflate|@petamoriken|@noble)|browser-external|src\/(server|relay)\//;
  expect(moduleIds.filter((id: string) => foreign.test(id))).toEqual([]);
});
