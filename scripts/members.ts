// The members of an interface, a class or an object, as the reference lists them.
import { type Declaration, type Documented, findDeclaration, splitDocumented } from './declarations.js';

export interface Member extends Documented {
  /** The file in which the names in its code are known. */
  readonly file: URL;
  readonly name: string;
}

/** A type that another extends, as it is written there and as it is declared. */
export interface Base {
  readonly code: string;
  /** Undefined for a type that is not ours, such as `Error`. */
  readonly declaration: Declaration | undefined;
}

/** The members between the outermost braces of `code`. Those keyed by a symbol are only for the type checker. */
function readBody(file: URL, code: string): Member[] {
  const body = code.slice(code.indexOf('\n')).replace(/^(?: {4}|\}.*)/gm, '');
  return splitDocumented(body).flatMap((piece) => {
    const name = /^(?:readonly )?(\w*)/.exec(piece.code)![1]!;
    if (!name || name === 'constructor') return [];
    // An object of functions, such as `field`, is described by the functions themselves.
    const target = /: typeof (\w+);$/.exec(piece.code)?.[1];
    const held = target ? findDeclaration(file, target) : undefined;
    if (!held) return [{ ...piece, file, name }];
    return [{ file: held.file, name, doc: piece.doc || held.doc, code: held.code.replace(/^function \w+/gm, name) }];
  });
}

export function listBases({ file, code }: Declaration): Base[] {
  const clause = /^\w+ \w+(?:<.*?>)? extends (.*) \{$/m.exec(code)?.[1] ?? '';
  return [...clause.matchAll(/\w+(?:<.*?>(?=,|$))?/g)].map(([base]) => {
    const name = /^(?:(?:Partial|Required|Pick|Omit)<)?(\w+)/.exec(base)![1]!;
    return { code: base, declaration: findDeclaration(file, name) };
  });
}

/** What a base passes on, after any `Partial`, `Required`, `Pick` or `Omit` around it. */
function inherit({ code, declaration }: Base): Member[] {
  const members = declaration?.code.startsWith('interface') ? listMembers(declaration) : [];
  const isNamed = ({ name }: Member): boolean => code.includes(`'${name}'`);
  const marked = (mark: string): Member[] =>
    members.map((member) => ({ ...member, code: member.code.replace(/^((?:readonly )?\w+)\??/, `$1${mark}`) }));
  switch (code.split('<')[0]) {
    case 'Partial':
      return marked('?');
    case 'Required':
      return marked('');
    case 'Pick':
      return members.filter(isNamed);
    case 'Omit':
      return members.filter((member) => !isNamed(member));
    default:
      return members;
  }
}

/** A declaration's own members, and then those that it has from `bases`. */
export function listMembers(declaration: Declaration, bases = listBases(declaration)): Member[] {
  const all = [...readBody(declaration.file, declaration.code), ...bases.flatMap(inherit)];
  return all.filter((member) => all.find(({ name }) => name === member.name) === member);
}
