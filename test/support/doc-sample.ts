import { compileFunction } from 'node:vm';
import { transformWithOxc } from 'vite';

/** Runs a sample from the manual with the names that it takes from the reader's game, and gives the values of `results`. */
export async function runSample(sample: string, given: Record<string, unknown>, results = '') {
  const { code } = await transformWithOxc(sample, 'sample.ts');
  const body = code.replace(/^import (\{[^}]*\}) from (.*);$/gm, 'const $1 = await load($2);');
  const names = { ...given, load: (name: string) => import(name) };
  const compiled = compileFunction(`return (async () => { ${body}\nreturn { ${results} }; })()`, Object.keys(names));
  return compiled(...Object.values(names));
}

/** A page's code. The comment before a block declares the names that it takes from the reader's game. */
export function samplesIn(text: string) {
  const blocks = text.matchAll(/^(?:<!-- given:([^]*?)-->\n+)?```(tsx?|js)\n([^]*?)^```/gm);
  return [...blocks].map(([, given = '', language, code]) => ({ given, language, code: code! }));
}
