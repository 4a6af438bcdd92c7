// Prints the result of streaming a pose, after importing every entry that needs no optional peer.
import { readFileSync } from 'node:fs';
import { streamPose } from './stream.js';

const { exports } = JSON.parse(readFileSync(new URL(import.meta.resolve('posewire/package.json')), 'utf8'));
for (const path of Object.keys(exports)) if (!/react|json/.test(path)) await import(`posewire${path.slice(1)}`);
console.log(JSON.stringify(streamPose()));
