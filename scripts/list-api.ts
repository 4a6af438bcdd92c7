// npm run api
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { listEntries } from './declarations.js';
import { describePublicApi } from './public-api.js';
import { describeEntry, pageName } from './reference.js';

writeFileSync(new URL('../test/package/public-api.txt', import.meta.url), describePublicApi());

const folder = new URL('../docs/reference/', import.meta.url);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const { entry, file } of listEntries())
  writeFileSync(new URL(pageName(entry), folder), describeEntry(entry, file));
