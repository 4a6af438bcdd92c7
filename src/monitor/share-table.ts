import { element, write } from './elements.js';

/** A name and its figures. `share`, 0 to 1, is the length of the bar behind the name. */
export interface Row {
  readonly cells: readonly string[];
  readonly share: number;
}

/** A table whose rows are rewritten in place. */
export class ShareTable {
  readonly element: HTMLTableElement;
  readonly #body = element('tbody', '');

  constructor(className: string, headings: readonly string[]) {
    const cells = headings.map((heading) => Object.assign(element('th', '', heading), { scope: 'col' }));
    this.element = element('table', className, element('thead', '', element('tr', '', ...cells)), this.#body);
  }

  show(rows: readonly Row[]): void {
    const lines = Array.from(this.#body.rows);
    for (const spare of lines.splice(rows.length)) spare.remove();
    rows.forEach(({ cells, share }, at) => {
      const line = lines[at] ?? this.#addLine(cells.length);
      cells.forEach((text, column) => write(line.cells[column]!, text));
      line.cells[0]!.style.backgroundSize = `${Math.round(100 * share)}% 100%`;
    });
  }

  #addLine(columns: number): HTMLTableRowElement {
    const figures = Array.from({ length: columns - 1 }, () => element('td', ''));
    return this.#body.appendChild(element('tr', '', Object.assign(element('th', ''), { scope: 'row' }), ...figures));
  }
}
