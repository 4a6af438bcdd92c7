import { fileURLToPath } from 'node:url';
import type { Alias } from 'vite';

const source = fileURLToPath(new URL('../src', import.meta.url));

/** Lets the demo and the tests import the package by its public names, with no build. */
export const sourceAliases: Alias[] = [
  { find: /^posewire$/, replacement: `${source}/three/public.ts` },
  { find: /^posewire\/(\w+)$/, replacement: `${source}/$1/public.ts` },
];
