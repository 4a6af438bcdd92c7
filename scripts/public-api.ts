// Reads the public API out of the built declarations. TypeScript 7 has no compiler API, but what it emits is regular:
// every top-level statement starts in the first column.
import { readFileSync } from 'node:fs';

const ROOT = new URL('..', import.meta.url);

interface Module {
  /** Each top-level name's declarations, without comments. */
  readonly declarations: Map<string, string[]>;
  /** Each name that is imported or re-exported from another of our files: that file, and its name there. */
  readonly links: Map<string, readonly [URL, string]>;
}

function readModule(file: URL): Module {
  const text = readFileSync(file, 'utf8').replace(/^[ \t]*\/\*\*[^]*?\*\/\n/gm, '');
  const module: Module = { declarations: new Map(), links: new Map() };
  for (const statement of text.split(/\n(?=[a-z])/)) {
    const link = /^(?:import|export) (?:type )?\{([^}]*)\} from '(\..*)\.js'/.exec(statement);
    for (const [, there, here] of link?.[1]!.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g) ?? []) {
      module.links.set(here ?? there!, [new URL(`${link![2]}.d.ts`, file), there!]);
    }
    const name = /^(?:export )?(?:declare )?(?:abstract )?(?:function|const|class|interface|type) (\w+)/.exec(
      statement,
    )?.[1];
    if (!name) continue;
    const bare = statement.replace(/^(?:export )?(?:declare )?/, '').trimEnd();
    module.declarations.set(name, [...(module.declarations.get(name) ?? []), bare]);
  }
  return module;
}

/** Follows a name to where it is declared. Undefined for a name that is not ours. */
function findDeclaration(file: URL, name: string): { file: URL; name: string; text: string } | undefined {
  const { declarations, links } = readModule(file);
  const text = declarations.get(name)?.join('\n');
  const link = links.get(name);
  return text ? { file, name, text } : link && findDeclaration(...link);
}

/** Each entry of the package, and its built declaration file. */
export function listEntries(): { entry: string; file: URL }[] {
  const { exports } = JSON.parse(readFileSync(new URL('package.json', ROOT), 'utf8')) as {
    exports: Record<string, { types?: string }>;
  };
  return Object.entries(exports).flatMap(([path, { types }]) =>
    types ? [{ entry: `posewire${path.slice(1)}`, file: new URL(types, ROOT) }] : [],
  );
}

/** Every export of every entry with its signature, then every type that those lead to. Needs `npm run build` first. */
export function describePublicApi(): string {
  const lines = ['// The public API, written by `npm run api`. A change to this file is a change to a promise.'];
  const seen = new Set<string>();
  const listed: { file: URL; name: string; text: string }[] = [];
  const list = (file: URL, name: string): void => {
    const found = findDeclaration(file, name);
    if (!found || seen.has(`${found.file.href} ${found.name}`)) return;
    seen.add(`${found.file.href} ${found.name}`);
    listed.push(found);
    lines.push(found.text);
  };

  for (const { entry, file } of listEntries()) {
    const names = [...readModule(file).links.keys()].sort();
    lines.push('', `// ${entry} exports ${names.join(', ')}`, '');
    for (const name of names) list(file, name);
  }
  lines.push('', '// Not exported, but part of the signatures above', '');
  for (const { file, text } of listed) {
    for (const [name] of text.matchAll(/\b[A-Z]\w+/g)) list(file, name);
  }
  return `${lines.join('\n')}\n`;
}
