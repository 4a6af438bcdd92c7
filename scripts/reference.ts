// Turns the built declarations and their TSDoc into the pages of docs/reference, one for each entry.
import { type Declaration, findMentions, listEntries, listExports, withoutComments } from './declarations.js';
import { listBases, listMembers, type Member } from './members.js';

/** One entry's page, while it is written. */
interface Page {
  readonly exports: readonly Declaration[];
  /** The types that its signatures name, and that no entry exports. */
  readonly unexported: Set<Declaration>;
}

const isValue = ({ code }: Declaration): boolean => /^(?:function|const|class) /.test(code);
const isOptions = ({ name }: Declaration): boolean => /(?:Options|Props)$/.test(name);
const hasMembers = ({ code }: Declaration): boolean => /^(?:interface |class |const \w+: \{\n)/.test(code);

/** The file name of an entry's page. */
export function pageName(entry: string): string {
  return `${entry.split('/').at(-1)}.md`;
}

/** A constant says so in its title, or `field` and `Field` would have the same anchor. */
function titleOf({ name, code }: Declaration): string {
  return code.startsWith('const') ? `const ${name}` : name;
}

function entryOf(declaration: Declaration): string | undefined {
  return listEntries().find(({ file }) => listExports(file).includes(declaration))?.entry;
}

function linkTo(page: Page, declaration: Declaration): string {
  const elsewhere = page.exports.includes(declaration) ? '' : entryOf(declaration);
  if (elsewhere === undefined) page.unexported.add(declaration);
  const anchor = titleOf(declaration).toLowerCase().replace(' ', '-');
  return `[\`${declaration.name}\`](${elsewhere ? pageName(elsewhere) : ''}#${anchor})`;
}

function codeBlock(code: string): string {
  return ['```ts', code, '```'].join('\n');
}

/** Nearly every property is `readonly`, so a row leaves that word out, and can mark those that are not. */
function tableRow({ code, doc }: Member, marksWritable: boolean): string {
  const signature = withoutComments(code)
    .replace(/readonly (?=\w+(?:\??:| =))/g, '')
    .replace(/\s+/g, ' ')
    .replace(/;(?= \}|$)/g, '');
  const mark = marksWritable && /^\w+\??:/.test(code) ? ' (writable)' : '';
  const cells = [`\`${signature}\`${mark}`, doc].map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', '<br>'));
  return `| ${cells.join(' | ')} |`;
}

function seeAlso(page: Page, subject: Declaration, parts: readonly Member[]): string {
  const named = new Set(parts.flatMap(({ file, code }) => findMentions(file, code)));
  named.delete(subject);
  return named.size > 0 ? `See also ${[...named].map((type) => linkTo(page, type)).join(', ')}.` : '';
}

/** Options are listed in full. Any other type links to the exported types that it extends, and repeats none of them. */
function describeMembers(page: Page, subject: Declaration): string[] {
  const bases = listBases(subject);
  const linked = bases.filter(({ code, declaration }) => {
    const isWhole = declaration && code.startsWith(declaration.name);
    return !declaration || (isWhole && !isOptions(subject) && entryOf(declaration));
  });
  const links = linked.map(({ code, declaration }) => (declaration ? linkTo(page, declaration) : `\`${code}\``));
  const members = listMembers(
    subject,
    bases.filter((base) => !linked.includes(base)),
  );
  const generic = /^(interface \w+<.*?>)(?: extends| \{)/.exec(subject.code)?.[1];
  const heading = isOptions(subject) ? 'Option' : subject.name.endsWith('Events') ? 'Event and arguments' : 'Member';
  const rows = members.map((member) => tableRow(member, heading === 'Member'));
  return [
    generic ? codeBlock(generic) : '',
    subject.doc,
    links.length > 0 ? `It has every member of ${links.join(' and ')}, and these:` : '',
    [`| ${heading} | Description |`, '| --- | --- |', ...rows].join('\n'),
    seeAlso(page, subject, members),
  ];
}

function describe(page: Page, subject: Declaration): string {
  const blocks = hasMembers(subject)
    ? describeMembers(page, subject)
    : [codeBlock(subject.code), subject.doc, seeAlso(page, subject, [subject])];
  return [`### \`${titleOf(subject)}\``, ...blocks].filter(Boolean).join('\n\n');
}

/** The page of one entry. Needs `npm run build` first. */
export function describeEntry(entry: string, file: URL): string {
  const page: Page = { exports: listExports(file), unexported: new Set() };
  const values = page.exports.filter(isValue);
  const types = page.exports.filter((declaration) => !isValue(declaration));
  const blocks = [
    `# \`${entry}\``,
    '<!-- Written by `npm run api` from the TSDoc in src/. To change this page, change the comments there. -->',
    'The [API page](../api.md) lists every entry with its guide, and has the rules that hold for all of them.',
    `**Functions and values:** ${values.map((value) => linkTo(page, value)).join(', ')}`,
    `**Types:** ${types.map((type) => linkTo(page, type)).join(', ')}`,
    '## Functions and values',
    ...values.map((value) => describe(page, value)),
    '## Types',
    ...types.map((type) => describe(page, type)),
  ];
  if (page.unexported.size > 0) blocks.push('## Types that are named above, but not exported');
  // Describing one of these can add another to the set.
  for (const type of page.unexported) blocks.push(describe(page, type));
  return `${blocks.join('\n\n')}\n`;
}
