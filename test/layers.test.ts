import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, it } from 'vitest';

/** The table in docs/architecture.md. A layer may import only those before it. */
const ROWS = [
  ['base', 'bits', 'pose'],
  ['clip', 'codec', 'schema'],
  ['net', 'playout', 'recording'],
  ['state', 'sim'],
  ['avatar', 'broadcast', 'hosted'],
  ['relay', 'client', 'room', 'replay'],
  ['transport', 'monitor', 'server'],
  ['three', 'humanoid', 'motion'],
  ['vrm', 'react', 'cli'],
];
const LAYERS = ROWS.flat();
const SANS_IO = ROWS.slice(0, 6).flat();
const WITH_THREE = ROWS.slice(-2).flat();
const WITH_NODE = ['server', 'cli'];
const IO =
  /(?<![.\w])(?:setTimeout|setInterval|setImmediate|requestAnimationFrame|await fetch)\(|\b(?:Date|performance)\.now|new (?:Date|WebSocket)\b|\b(?:process|document|localStorage)\.\w/;

/** What is wrong with a file, given its path under src/. */
function faultsIn(path: string, text: string) {
  const layer = path.split('/')[0]!;
  const code = text.replace(/\/\*[\s\S]*?\*\/|^\s*\/\/.*$/gm, '');
  const faults = LAYERS.includes(layer) ? [] : ['is in no layer'];
  if (SANS_IO.includes(layer) && IO.test(code)) faults.push(`does I/O: ${IO.exec(code)![0]}`);
  for (const [, name] of code.matchAll(/(?:\bfrom|\bimport)\s*\(?\s*'([^'\s]+)'/g)) {
    if (name!.startsWith('.')) {
      const [other, ...file] = posix.join(posix.dirname(path), name!).split('/');
      if (other === layer) continue;
      if (!LAYERS.slice(0, LAYERS.indexOf(layer)).includes(other!))
        faults.push(`imports ${other}, which is not before it`);
      else if (file.join('/') !== 'index.js') faults.push(`goes round the door of ${other}`);
    } else if (/^(three\b|@pixiv|@react-three)/.test(name!) && !WITH_THREE.includes(layer))
      faults.push('imports three');
    else if (name!.startsWith('node:') && !WITH_NODE.includes(layer)) faults.push('imports Node');
  }
  return faults.map((fault) => `${path} ${fault}`);
}

describe('the layer rule', () => {
  it('holds for every source file', () => {
    const source = new URL('../src/', import.meta.url);
    const paths = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((path) => /\.tsx?$/.test(path));
    expect(paths.length).toBeGreaterThan(100);
    expect(
      paths.flatMap((path) => faultsIn(path.replaceAll('\\', '/'), readFileSync(new URL(path, source), 'utf8'))),
    ).toEqual([]);
  });

  it.each([
    ['codec/a.ts', "import type { X } from '../schema/index.js';", 'not before it'],
    ['room/deep/a.ts', "export { x } from '../../codec/encoder.js';", 'round the door'],
    ['server/a.ts', "await import('three/addons/x.js');", 'imports three'],
    ['transport/a.ts', "import 'node:net';", 'imports Node'],
    ['relay/a.ts', 'const now = performance.now();', 'does I/O'],
    ['misc/a.ts', '', 'no layer'],
  ])('catches a breach in %s', (path, text, fault) => {
    expect(faultsIn(path, text)).toEqual([expect.stringContaining(fault)]);
  });
});
