import { describe } from '../base/index.js';
import type { Declaration } from './declaration.js';
import { MAX_DECLARATIONS, outlineAll, type Outlined } from './outline.js';

/** A set of declarations, numbered alike on every peer that has the same set. */
export interface Catalogue<D extends Declaration = Declaration> extends Outlined {
  /** Sorted by name, so the order in which a game lists them does not matter. An index here is an id on the wire. */
  readonly declarations: readonly D[];
}

function sortDeclarations<D extends Declaration>(name: string, declarations: readonly D[]): D[] {
  if (!Array.isArray(declarations as unknown)) {
    throw new TypeError(`${name} must be an array of declarations, got ${describe(declarations)}`);
  }
  for (const [i, declaration] of declarations.entries()) {
    if (Array.isArray(declaration?.terms)) continue;
    throw new TypeError(`${name}[${i}] must be a declaration, got ${describe(declaration)}`);
  }
  const sorted = [...new Set(declarations)].sort((a, b) => (a.name < b.name ? -1 : 1));
  if (sorted.length > MAX_DECLARATIONS) {
    throw new RangeError(`${name} may hold at most ${MAX_DECLARATIONS} declarations, got ${sorted.length}`);
  }
  const repeated = sorted.find((declaration, i) => declaration.name === sorted[i + 1]?.name);
  if (repeated) throw new RangeError(`${name} has two declarations named ${describe(repeated.name)}`);
  return sorted;
}

/** Numbers a set of declarations. `name` is the argument's name in errors. */
export function createCatalogue<D extends Declaration>(list: readonly D[], name = 'declarations'): Catalogue<D> {
  const declarations = sortDeclarations(name, list);
  return { declarations, ...outlineAll(declarations) };
}
