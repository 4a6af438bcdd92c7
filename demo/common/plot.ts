import UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { paletteColour } from './dom.js';

/** What `createPlot` takes. */
export interface PlotOptions {
  /** A series is a line, or a row of marks. Colours are CSS colours. */
  readonly series: readonly { readonly colour: string; readonly marks?: boolean; readonly dashed?: boolean }[];
  /** Follows each number on the vertical axis. */
  readonly unit: string;
  /** The least range of a logarithmic axis. Without it the axis is linear, from zero. */
  readonly logRange?: readonly [number, number];
  /** How much of the past is shown. 8 s by default. */
  readonly seconds?: number;
}

/** A scrolling plot of the last few seconds. */
export interface Plot {
  /** Adds a point to a series. Times must rise. */
  add(series: number, timeSeconds: number, value: number): void;
  /** Redraws, and forgets the points that have scrolled off. */
  draw(nowSeconds: number): void;
  clear(): void;
}

/** Fills a `.plot` element, and follows its size. */
export function createPlot(container: HTMLElement, { series, unit, logRange, seconds = 8 }: PlotOptions): Plot {
  const tables = series.map((): [number[], number[]] => [[], []]);
  const size = (): { width: number; height: number } => ({
    width: container.clientWidth,
    height: container.clientHeight,
  });
  const vertical: UPlot.Scale = logRange
    ? { distr: 3, range: (_, __, max) => [logRange[0], Math.max(logRange[1], 1.3 * (max ?? 0))] }
    : { range: (_, __, max) => [0, 1.15 * (max || 1)] };
  const axis: UPlot.Axis = {
    stroke: paletteColour('muted'),
    font: '11px Inter, sans-serif',
    size: 62,
    space: logRange ? 8 : 28,
    ticks: { show: false },
    grid: { stroke: paletteColour('line'), width: 1, ...(logRange && { filter: powersOfTen }) },
    filter: logRange ? powersOfTen : undefined,
    values: (_, splits) => splits.map((split) => (split === null ? null : `${split.toLocaleString('en')} ${unit}`)),
  };
  const lines = series.map(({ colour, marks, dashed }): UPlot.Series => {
    if (marks) return { stroke: colour, paths: () => null, points: { show: true, size: 7, fill: colour } };
    return { stroke: colour, width: 1.5, dash: dashed ? [2, 4] : [], spanGaps: true, points: { show: false } };
  });
  const chart = new UPlot(
    {
      ...size(),
      padding: [8, 4, 8, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false }, y: vertical },
      axes: [{ show: false }, axis],
      series: [{}, ...lines],
    },
    undefined,
    container,
  );
  new ResizeObserver(() => chart.setSize(size())).observe(container);

  return {
    add(index, timeSeconds, value) {
      tables[index]![0].push(timeSeconds);
      tables[index]![1].push(logRange ? Math.max(value, logRange[0]) : value);
    },
    draw(nowSeconds) {
      for (const table of tables) {
        const gone = table[0].findLastIndex((time) => time < nowSeconds - seconds) + 1;
        for (const column of table) column.splice(0, gone);
      }
      chart.batch(() => {
        chart.setData(UPlot.join(tables), false);
        chart.setScale('x', { min: nowSeconds - seconds, max: nowSeconds });
      });
    },
    clear() {
      for (const column of tables.flat()) column.length = 0;
    },
  };
}

function powersOfTen(_: UPlot, splits: number[]): (number | null)[] {
  return splits.map((split) => (split.toExponential(2).startsWith('1.00') ? split : null));
}
