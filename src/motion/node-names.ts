import { PropertyBinding } from 'three';
import { describe } from '../base/index.js';

/** Returns a function that makes each name one that an animation track can address, as three's glTF loader does. */
export function createNodeNamer(): (name: string) => string {
  const taken = new Set<string>();
  const lastSuffix = new Map<string, number>();
  return (name) => {
    const base = PropertyBinding.sanitizeNodeName(name) || 'bone';
    let unique = base;
    let suffix = lastSuffix.get(base) ?? 0;
    while (taken.has(unique)) unique = `${base}_${++suffix}`;
    lastSuffix.set(base, suffix);
    taken.add(unique);
    return unique;
  };
}

/** A file's name without its folder and extension, which is what its only clip may be called. */
export function fileStem(fileName: string): string {
  return fileName
    .split(/[/\\]/)
    .at(-1)!
    .replace(/\.[^.]*$/, '');
}

/** Names for a note: the first `most` of them in quotes, and a count of the rest. */
export function listNames(names: readonly string[], most: number): string {
  const listed = names.slice(0, most).map(describe).join(', ');
  return names.length > most ? `${listed} and ${names.length - most} more` : listed;
}
