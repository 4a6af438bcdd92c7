// The Compare page. lane.ts is the part that a game would write.
import type { PoseClip } from 'posewire/recording';
import { query } from '../common/dom.js';
import { clearProblem, report } from '../common/problem.js';
// oxlint-disable-next-line import/default -- `?raw` gives the file's text
import gameExample from './game-example.ts?raw';
import { openFiles, watchFiles } from './own-files.js';
import { Readouts } from './readouts.js';
import { Comparison } from './comparison.js';
import { CODECS, type Settings, watchSettings } from './settings.js';
import { type Choice, loadBuiltInChoices } from './subject.js';
import { summarise } from './summary.js';
import { Transport } from './transport.js';
import { Viewer } from './viewer.js';

/** After a longer gap between frames, as in a hidden tab, the page's clock just loses the time. */
const LONGEST_FRAME_MS = 250;
const FIGURES_EVERY_MS = 250;
/** A dragged slider settles for this long before the streams start again with its value. */
const SETTLE_MS = 120;

class ComparePage {
  readonly #viewer = new Viewer();
  readonly #readouts = new Readouts();
  readonly #transport = new Transport(
    (choice) => this.#attempt((isWanted) => this.#play(choice, isWanted)),
    (seconds) => this.#comparison?.playhead.seek(seconds),
  );
  #settings = watchSettings((settings) => this.#change(settings));
  #comparison: Comparison | undefined;
  /** The comparison's clip at the send rate. */
  #sampled: PoseClip | undefined;
  #summarised = '';
  #requests = 0;
  #settling: ReturnType<typeof setTimeout> | undefined;
  #frameMs = 0;
  #figuresMs = 0;

  constructor(builtIn: Choice[]) {
    this.#transport.list('Mannequin', builtIn);
    this.#attempt((isWanted) => this.#play(builtIn[0]!, isWanted));
    watchFiles((files) =>
      this.#attempt(async (isWanted) => {
        const { name, choices, notes } = await openFiles(files, builtIn);
        await this.#play(choices[0]!, isWanted);
        if (!isWanted()) return;
        this.#transport.list(name, choices);
        Object.assign(query('#file-notes'), { hidden: false, textContent: `${name}: ${notes.join('; ')}.` });
      }),
    );
    requestAnimationFrame((timeMs) => this.#frame(timeMs));
  }

  /** Runs a slow load, which any later one overtakes. A failure leaves what is playing as it was. */
  #attempt(load: (isWanted: () => boolean) => Promise<void>): void {
    const request = ++this.#requests;
    clearProblem();
    load(() => request === this.#requests).catch(report);
  }

  async #play(choice: Choice, isWanted: () => boolean): Promise<void> {
    const clip = await choice.load();
    if (!isWanted()) return;
    const sampled = clip.sample(this.#settings.streams.predictive.rate);
    const comparison = new Comparison(choice.subject, clip, (codec) => ({
      ...this.#readouts.listener(codec, () => this.#settings.shown.includes(codec)),
      failed: report,
    }));
    comparison.configure(this.#settings);

    this.#comparison?.dispose();
    this.#comparison = comparison;
    this.#sampled = sampled;
    this.#summarised = '';
    this.#readouts.clear();
    this.#viewer.prepare(comparison);
    query('#subject-name').textContent = choice.subject.name;
    this.#summarise();
  }

  #change(settings: Settings): void {
    this.#settings = settings;
    for (const codec of CODECS) {
      const panes = document.querySelectorAll<HTMLElement>(`.panes [data-pane="${codec}"]`);
      for (const pane of panes) pane.hidden = !settings.shown.includes(codec);
    }
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      try {
        this.#comparison?.configure(settings);
        this.#summarise();
      } catch (error) {
        report(error);
      }
    }, SETTLE_MS);
  }

  #summarise(): void {
    const streams = CODECS.map((codec) => this.#settings.streams[codec]);
    if (!this.#comparison || this.#summarised === JSON.stringify(streams)) return;
    this.#summarised = JSON.stringify(streams);
    const { rate } = streams[0]!;
    if (this.#sampled?.rate !== rate) this.#sampled = this.#comparison.clip.sample(rate);
    summarise({ clip: this.#sampled, streams });
  }

  #frame(timeMs: number): void {
    requestAnimationFrame((next) => this.#frame(next));
    const elapsedMs = Math.min(timeMs - this.#frameMs, LONGEST_FRAME_MS);
    this.#frameMs = timeMs;
    try {
      if (this.#comparison) this.#show(this.#comparison, timeMs, elapsedMs);
    } catch (error) {
      // Once, and not on every frame from now on. Picking a clip starts afresh.
      this.#comparison?.dispose();
      this.#comparison = undefined;
      report(error);
    }
  }

  #show(comparison: Comparison, timeMs: number, elapsedMs: number): void {
    comparison.advance(elapsedMs, this.#transport.running ? this.#settings.speed : 0);
    this.#viewer.draw(comparison, this.#settings);
    this.#transport.show(comparison.playhead);
    this.#readouts.drawPlots(comparison.nowMs);
    if (timeMs - this.#figuresMs < FIGURES_EVERY_MS) return;
    this.#figuresMs = timeMs;
    this.#readouts.writeFigures(comparison, this.#sampled!.rig, this.#settings);
  }
}

// The example is a source file, so that the compiler checks it.
query('#example').textContent = gameExample;

loadBuiltInChoices()
  .then((builtIn) => new ComparePage(builtIn))
  .catch(report);
