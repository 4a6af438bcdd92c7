// npm run api
import { writeFileSync } from 'node:fs';
import { describePublicApi } from './public-api.js';

writeFileSync(new URL('../test/package/public-api.txt', import.meta.url), describePublicApi());
