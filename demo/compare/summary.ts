// The table of figures for the whole clip.
import type { ClipMeasurement } from 'posewire/motion';
import type { PoseClip } from 'posewire/recording';
import { element, query } from '../common/dom.js';
import { formatBandwidth, formatBytes, formatMillimetres, formatShare } from './formats.js';
import type { StreamSettings } from './settings.js';

/** What the worker is given. It answers with one measurement for each stream. */
export interface SummaryJob {
  readonly clip: PoseClip;
  readonly streams: readonly StreamSettings[];
}

const LOBBY_PLAYERS = 10;
const TITLES = { source: 'Raw floats', predictive: 'Predictive', delta: 'Delta' };

let running: Worker | undefined;

function row(pane: keyof typeof TITLES, figures: Omit<ClipMeasurement, 'frames' | 'rawBytes'>): HTMLElement {
  const { mean, p99, max } = figures.errorMm;
  const cells = [
    formatBytes(figures.bytesPerUpdate),
    formatShare(figures.shareOfRaw),
    ...[mean, p99, max].map((millimetres) => formatMillimetres(millimetres / 1000)),
    formatBandwidth(LOBBY_PLAYERS * figures.bytesPerSecond),
  ];
  const made = element('tr', {}, element('th', { scope: 'row' }, TITLES[pane]));
  made.append(...cells.map((text) => element('td', {}, text)));
  made.dataset.pane = pane;
  return made;
}

/** Fills the table in the background, and abandons any measurement still under way. */
export function summarise(job: SummaryJob): void {
  const table = query('#summary');
  running?.terminate();
  const worker = (running = new Worker(new URL('./summary-worker.ts', import.meta.url), { type: 'module' }));
  const finish = (...rows: HTMLElement[]): void => {
    worker.terminate();
    query('tbody', table).replaceChildren(...rows);
    table.ariaBusy = 'false';
  };
  worker.addEventListener('message', ({ data }: MessageEvent<ClipMeasurement[]>) => {
    const { rawBytes } = data[0]!;
    const raw = { bytesPerUpdate: rawBytes, shareOfRaw: 1, bytesPerSecond: rawBytes * job.clip.rate };
    finish(
      row('source', { ...raw, errorMm: { mean: 0, p99: 0, max: 0 } }),
      ...job.streams.map(({ codec }, index) => row(codec, data[index]!)),
    );
  });
  worker.addEventListener('error', (event) => {
    event.preventDefault();
    finish(
      element('tr', {}, element('td', { colSpan: 7 }, `Not measured: ${event.message ?? 'the worker did not load'}`)),
    );
  });
  table.ariaBusy = 'true';
  worker.postMessage(job);
}
