import type { Report, Table, Target } from './suite.js';

export function verdict({ measured, rule, limit }: Target): 'met' | 'missed' | 'not measured' {
  if (measured === undefined) return 'not measured';
  return { '<=': measured <= limit, '<': measured < limit, '>=': measured >= limit }[rule] ? 'met' : 'missed';
}

function formatCell(value: string | number | undefined): string {
  if (typeof value !== 'number') return value ?? '';
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return Math.round(value).toLocaleString('en-US');
  return Math.abs(value) >= 10 ? value.toFixed(1) : value.toPrecision(3);
}

/** A Markdown table, padded so that it also reads well in a terminal. */
function formatTable({ title, rows, note }: Table): string {
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))].map((heading) => {
    const cells = [heading, ...rows.map((row) => formatCell(row[heading]))];
    const width = Math.max(3, ...cells.map((cell) => cell.length));
    const numeric = rows.some((row) => typeof row[heading] === 'number');
    const [head, ...body] = cells.map((cell) => (numeric ? cell.padStart(width) : cell.padEnd(width)));
    return [head, '-'.repeat(width - 1) + (numeric ? ':' : '-'), ...body];
  });
  const lines = (columns[0] ?? []).map((_, line) => `| ${columns.map((column) => column[line]).join(' | ')} |`);
  return [`### ${title}`, lines.join('\n'), note].filter(Boolean).join('\n\n');
}

export function formatReport({ tables, targets }: Report): string {
  const rows = targets.map((target) => ({
    target: target.name,
    limit: `${target.rule} ${formatCell(target.limit)} ${target.unit}`.trim(),
    measured: target.measured ?? '',
    result: verdict(target),
  }));
  return [...tables, ...(rows.length > 0 ? [{ title: 'Targets', rows }] : [])].map(formatTable).join('\n\n');
}
