import { type Declaration, findMentions, listEntries, listExports, withoutComments } from './declarations.js';

/** Every export of every entry with its signature, then every type that those lead to. Needs `npm run build` first. */
export function describePublicApi(): string {
  const lines = ['// The public API, written by `npm run api`. A change to this file is a change to a promise.'];
  const listed = new Set<Declaration>();
  const list = (declaration: Declaration): void => {
    if (!listed.has(declaration)) lines.push(withoutComments(declaration.code));
    listed.add(declaration);
  };

  const entries = listEntries().map(({ entry, file }) => ({ entry, exports: listExports(file) }));
  for (const [at, { entry, exports }] of entries.entries()) {
    lines.push('', `// ${entry} exports ${exports.map(({ name }) => name).join(', ')}`, '');
    // The plugin passes on types of `posewire/room`. Those are listed there, where the names in them have their meaning.
    const later = entries.slice(at + 1).flatMap((other) => other.exports);
    exports.filter((declaration) => !later.includes(declaration)).forEach(list);
  }
  lines.push('', '// Not exported, but part of the signatures above', '');
  for (const { file, code } of listed) findMentions(file, code).forEach(list);
  return `${lines.join('\n')}\n`;
}
