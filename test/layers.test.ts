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

const IMPORT = /(?:\bfrom|\bimport)\s*\(?\s*'([^'\s]+)'/g;
const withoutComments = (text: string) => text.replace(/\/\*[\s\S]*?\*\/|^\s*\/\/.*$/gm, '');

/** Each source file's text, by its path under src/. */
function readSource() {
  const source = new URL('../src/', import.meta.url);
  const paths = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((path) => /\.tsx?$/.test(path));
  return new Map(paths.map((path) => [path.replaceAll('\\', '/'), readFileSync(new URL(path, source), 'utf8')]));
}

/** A chain of imports that leads back to its start, if there is one. Imports of types count. */
function findCircle(files: Map<string, string>) {
  const stem = (path: string) => path.replace(/\.(js|tsx?)$/, '');
  const imports = new Map(
    [...files].map(([path, text]) => {
      const names = [...withoutComments(text).matchAll(IMPORT)].map(([, name]) => name!);
      const own = names.filter((name) => name.startsWith('.'));
      return [stem(path), own.map((name) => stem(posix.join(posix.dirname(path), name)))];
    }),
  );
  const cleared = new Set<string>();
  function follow(chain: string[], file: string): string[] | undefined {
    if (chain.includes(file)) return [...chain.slice(chain.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const next of imports.get(file) ?? []) {
      const circle = follow([...chain, file], next);
      if (circle) return circle;
    }
    cleared.add(file);
    return undefined;
  }
  return [...imports.keys()].map((file) => follow([], file)).find(Boolean);
}

/** What is wrong with a file, given its path under src/. */
function faultsIn(path: string, text: string) {
  const layer = path.split('/')[0]!;
  const code = withoutComments(text);
  const faults = LAYERS.includes(layer) ? [] : ['is in no layer'];
  if (SANS_IO.includes(layer) && IO.test(code)) faults.push(`does I/O: ${IO.exec(code)![0]}`);
  for (const [, name] of code.matchAll(IMPORT)) {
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
    const files = readSource();
    expect(files.size).toBeGreaterThan(100);
    expect([...files].flatMap(([path, text]) => faultsIn(path, text))).toEqual([]);
  });

  it('leaves no circle of imports, not even of types', () => {
    expect(findCircle(readSource())).toBeUndefined();
    const circle = new Map([
      ['relay/a.ts', "import { b } from './deep/b.js';"],
      ['relay/deep/b.tsx', "import type { A } from '../a.js';"],
    ]);
    expect(findCircle(circle)).toEqual(['relay/a', 'relay/deep/b', 'relay/a']);
  });

  it.each([
    ['codec/a.ts', "import type { X } from '../schema/index.js';", 'not before it'],
    ['room/deep/a.ts', "export { x } from '../../codec/encoder.js';", 'round the door'],
    ['relay/a.ts', "import { x } from '../client/index.js';", 'not before it'],
    ['server/a.ts', "await import('three/addons/x.js');", 'imports three'],
    ['transport/a.ts', "import 'node:net';", 'imports Node'],
    ['relay/a.ts', 'const now = performance.now();', 'does I/O'],
    ['misc/a.ts', '', 'no layer'],
  ])('catches a breach in %s', (path, text, fault) => {
    expect(faultsIn(path, text)).toEqual([expect.stringContaining(fault)]);
  });
});
