import { printable } from './terminal.js';

/** Rows as indented columns. The first `textColumns` are flush left, and the rest, which hold figures, flush right. */
export function formatTable(rows: readonly (readonly string[])[], textColumns: number): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0]!.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return cells.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd()).join('\n');
}

/** A count and its noun, such as "1 clip" or "2 clips". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
