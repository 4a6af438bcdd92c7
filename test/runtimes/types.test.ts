import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { samplesIn } from '../support/doc-sample.js';
import { useProject } from './project.js';

const { save } = useProject();
const samples = samplesIn(readFileSync(new URL('../../docs/back-ends.md', import.meta.url), 'utf8'));

it.each([
  { place: 'Workers', isWorker: true, lib: ['ES2023'], types: ['@cloudflare/workers-types'] },
  { place: 'pages and servers', isWorker: false, lib: ['ES2023', 'DOM'], types: ['node'] },
])('compiles the back-end recipes for $place', ({ isWorker, lib, types }) => {
  const files = samples
    .filter(({ code }) => code.includes('export default') === isWorker)
    .map(({ code, given }, index) => save(`sample-${index}.ts`, `${code}\n${given}`));
  expect(files.length).toBeGreaterThan(2);
  const compilerOptions = { module: 'Preserve', strict: true, skipLibCheck: true, noEmit: true, lib, types };
  const config = save('tsconfig.json', JSON.stringify({ compilerOptions, files }));
  expect(spawnSync('npx', ['tsc', '-p', config], { encoding: 'utf8' })).toMatchObject({ stdout: '', status: 0 });
});
