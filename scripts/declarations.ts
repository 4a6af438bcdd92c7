// Reads the built declaration files. TypeScript 7 has no compiler API, but what it emits is regular: every top-level
// statement starts in the first column, and every member four spaces further in.
import { readFileSync } from 'node:fs';

const ROOT = new URL('..', import.meta.url);
const COMMENT = /^[ \t]*\/\*\*[^]*?\*\/\n/gm;

/** A piece of a declaration file, and the text of the TSDoc above it. */
export interface Documented {
  readonly doc: string;
  /** It keeps any comments inside it. */
  readonly code: string;
}

/** A top-level name. Its code has no `export` or `declare`. */
export interface Declaration extends Documented {
  readonly file: URL;
  readonly name: string;
}

interface Module {
  readonly declarations: Map<string, Declaration>;
  /** Each name that is imported or re-exported from another of our files: that file, and its name there. */
  readonly links: Map<string, readonly [URL, string]>;
}

const modules = new Map<string, Module>();

export function withoutComments(code: string): string {
  return code.replace(COMMENT, '');
}

/** A comment's text on one line, except that each item of a list keeps a line of its own. */
function unwrap(comment: string): string {
  return comment.replace(/\s*\n\s*\*?\s*(- )?/g, (_, bullet) => (bullet ? '\n- ' : ' ')).trim();
}

/** Splits code into the statements or members that start in its first column. */
export function splitDocumented(code: string): Documented[] {
  const pieces = code.matchAll(/^(?:\/\*\*((?:(?!\*\/)[^])*)\*\/\n)?([\w'"[].*(?:\n[ })\]].*)*)/gm);
  return [...pieces].map(([, doc = '', piece]) => ({ doc: unwrap(doc), code: piece! }));
}

function readModule(file: URL): Module {
  const known = modules.get(file.href);
  if (known) return known;
  const module: Module = { declarations: new Map(), links: new Map() };
  modules.set(file.href, module);
  for (const { doc, code } of splitDocumented(readFileSync(file, 'utf8'))) {
    const link = /^(?:import|export) (?:type )?\{([^}]*)\} from '(\..*)\.js'/.exec(code);
    for (const [, there, here] of link?.[1]!.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g) ?? []) {
      module.links.set(here ?? there!, [new URL(`${link![2]}.d.ts`, file), there!]);
    }
    const whole = /^export \* from '(\..*)\.js'/.exec(code)?.[1];
    const passedOn = whole ? readModule(new URL(`${whole}.d.ts`, file)).links : [];
    for (const [name, target] of passedOn) module.links.set(name, target);
    const bare = code.replace(/^(?:export )?(?:declare )?/, '');
    const name = /^(?:abstract )?(?:function|const|class|interface|type) (\w+)/.exec(bare)?.[1];
    if (!name) continue;
    // A function's overloads are one declaration.
    const earlier = module.declarations.get(name);
    module.declarations.set(
      name,
      earlier ? { ...earlier, code: `${earlier.code}\n${bare}` } : { file, name, doc, code: bare },
    );
  }
  return module;
}

/** Follows a name to where it is declared, and gives the same object each time. Undefined if the name is not ours. */
export function findDeclaration(file: URL, name: string): Declaration | undefined {
  const { declarations, links } = readModule(file);
  const link = links.get(name);
  return declarations.get(name) ?? (link && findDeclaration(...link));
}

/** The types of ours that some code in `file` names. */
export function findMentions(file: URL, code: string): Declaration[] {
  return [...withoutComments(code).matchAll(/\b[A-Z]\w+/g)].flatMap(([name]) => findDeclaration(file, name) ?? []);
}

/** What an entry exports, sorted by name. */
export function listExports(file: URL): Declaration[] {
  return [...readModule(file).links.keys()].sort().map((name) => findDeclaration(file, name)!);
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
