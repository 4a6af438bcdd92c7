// The live figures and plots.
import type { CodecName, Rig } from 'posewire/codec';
import { paletteColour, query } from '../common/dom.js';
import { createPlot } from '../common/plot.js';
import { formatBandwidth, formatBytes, formatMillimetres, formatShare } from './formats.js';
import type { Remote, RemoteListener } from './remote.js';
import { PANE_COLOURS, type Comparison } from './comparison.js';
import { CODECS, type Settings } from './settings.js';

const NO_FIGURE = '–';
/** Interpolated error falls and rises with every update, so its peak over this long is what is plotted. */
const PEAK_MS = 95;

function write(pane: string, figures: Record<string, string | undefined>): void {
  for (const [name, text] of Object.entries(figures)) {
    query(`[data-pane="${pane}"] [data-figure="${name}"]`).textContent = text ?? NO_FIGURE;
  }
}

function status({ lane }: Remote, { cut }: Settings): string {
  if (cut) return lane?.avatar ? 'Link cut' : 'Link cut; timed out';
  const behindMs = lane?.behindMs;
  return behindMs === undefined ? 'Connecting…' : `${Math.round(behindMs)} ms behind`;
}

/** The figures under each pane, and the two plots. */
export class Readouts {
  readonly #colours = CODECS.map((codec) => paletteColour(PANE_COLOURS[codec]));
  // Each plot has two series for each codec.
  readonly #sizes = createPlot(query('#size-plot'), {
    series: this.#colours.flatMap((colour) => [{ colour }, { colour, marks: true }]),
    unit: 'B',
    logRange: [1, 2000],
  });
  readonly #errors = createPlot(query('#error-plot'), {
    series: this.#colours.flatMap((colour) => [{ colour }, { colour: `${colour}bb`, dashed: true }]),
    unit: 'mm',
    logRange: [0.01, 100],
  });

  constructor() {
    const { content } = query<HTMLTemplateElement>('#lane-figures');
    for (const codec of CODECS) query(`.figures [data-pane="${codec}"]`).append(content.cloneNode(true));
  }

  /** Feeds one codec's measurements to the plots, while `isShown`. */
  listener(codec: CodecName, isShown: () => boolean): Omit<RemoteListener, 'failed'> {
    const first = 2 * CODECS.indexOf(codec);
    let peak = { sinceMs: 0, error: 0 };
    return {
      sent: ({ timeMs, bytes, keyframe, error }) => {
        if (!isShown()) return;
        this.#sizes.add(first, timeMs / 1000, bytes);
        if (keyframe) this.#sizes.add(first + 1, timeMs / 1000, bytes);
        this.#errors.add(first, timeMs / 1000, 1000 * error);
      },
      shown: (timeMs, error) => {
        peak.error = Math.max(peak.error, error);
        if (timeMs - peak.sinceMs < PEAK_MS) return;
        if (isShown()) this.#errors.add(first + 1, timeMs / 1000, 1000 * peak.error);
        peak = { sinceMs: timeMs, error: 0 };
      },
    };
  }

  clear(): void {
    this.#sizes.clear();
    this.#errors.clear();
  }

  drawPlots(nowMs: number): void {
    this.#sizes.draw(nowMs / 1000);
    this.#errors.draw(nowMs / 1000);
  }

  /** `rig` is the clip's own skeleton, whose floats are the raw size. */
  writeFigures({ remotes, nowMs }: Comparison, rig: Rig, settings: Settings): void {
    const rawBytes = rig.poseLength * Float32Array.BYTES_PER_ELEMENT;
    const { rate } = settings.streams.predictive;
    write('source', {
      bytes: formatBytes(rawBytes),
      bones: `${rig.boneCount}${rig.weights.length > 0 ? ` + ${rig.weights.length} weights` : ''}`,
      bandwidth: formatBandwidth(rawBytes * rate),
      rate: `${rate} a second`,
    });
    query('#guard-note').hidden = settings.cut || !remotes.predictive.isGuarding(nowMs);
    for (const codec of CODECS) {
      const { recent } = remotes[codec];
      const bytes = recent.bytes.summary(nowMs);
      const bandwidth = recent.bytesPerSecond.summary(nowMs);
      const codecError = recent.codecError.summary(nowMs);
      const shownError = recent.shownError.summary(nowMs);
      write(codec, {
        status: status(remotes[codec], settings),
        bytes: bytes && formatBytes(bytes.mean),
        share: bytes ? `${formatShare(bytes.mean / rawBytes)} of raw` : 'nothing to send',
        bandwidth: bandwidth && formatBandwidth(bandwidth.mean),
        'codec-error': codecError && formatMillimetres(codecError.max),
        'shown-error': shownError && formatMillimetres(shownError.mean),
      });
    }
  }
}
