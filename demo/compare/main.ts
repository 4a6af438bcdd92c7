// The Compare page. lane.ts is the part that a game would write.
import type { PoseClip } from 'posewire/recording';
import { query } from '../common/dom.js';
import { report } from '../common/problem.js';
// oxlint-disable-next-line import/default -- `?raw` gives the file's text
import gameExample from './game-example.ts?raw';
import { BackgroundReader } from './background-reader.js';
import { watchFiles } from './file-picker.js';
import { Loading } from './loading.js';
import { Readouts } from './readouts.js';
import { Comparison } from './comparison.js';
import { CODECS, type Settings, watchSettings } from './settings.js';
import { type Choice, loadBuiltInChoices, STEERED_TITLE } from './subject.js';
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
    (choice) => this.#pick(choice),
    (seconds) => this.#comparison?.playhead.seek(seconds),
  );
  readonly #loading = new Loading(() => this.#transport.select(this.#playing));
  #settings = watchSettings((settings) => this.#change(settings));
  #playing: Choice | undefined;
  #comparison: Comparison | undefined;
  /** It holds the visitor's file that the picker lists. */
  #reader: BackgroundReader | undefined;
  /** The comparison's clip at the send rate. */
  #sampled: PoseClip | undefined;
  #summarised = '';
  #settling: ReturnType<typeof setTimeout> | undefined;
  #frameMs = 0;
  #figuresMs = 0;

  constructor(builtIn: Choice[]) {
    this.#transport.list('Mannequin', builtIn);
    this.#pick(builtIn[0]!);
    query('#steer-link').addEventListener('click', () =>
      this.#pick(builtIn.find(({ title }) => title === STEERED_TITLE)!),
    );
    watchFiles((files) => this.#open(files));
    requestAnimationFrame((timeMs) => this.#frame(timeMs));
  }

  #pick(choice: Choice): void {
    this.#loading.start(choice.title, (signal) => this.#play(choice, signal));
  }

  #open(files: File[]): void {
    this.#loading.start(files.length === 1 ? files[0]!.name : `${files.length} files`, async (signal) => {
      const reader = new BackgroundReader();
      signal.addEventListener('abort', () => reader.close());
      const choices = await reader.open(files);
      await this.#play(choices[0]!, signal);
      this.#reader?.close();
      this.#reader = reader;
      this.#transport.list(choices[0]!.subject.name, choices);
      this.#transport.select(this.#playing);
    });
  }

  /** A failure leaves what is playing as it was. */
  async #play(choice: Choice, signal: AbortSignal): Promise<void> {
    const clip = await choice.load();
    const sampled = await clip.sample(this.#settings.streams.predictive.rate);
    signal.throwIfAborted();
    const comparison = new Comparison(choice.subject, clip, (codec) => ({
      ...this.#readouts.listener(codec, () => this.#settings.shown.includes(codec)),
      failed: report,
    }));
    comparison.configure(this.#settings);

    this.#comparison?.dispose();
    this.#comparison = comparison;
    this.#playing = choice;
    this.#sampled = sampled;
    this.#summarised = '';
    this.#readouts.clear();
    this.#viewer.prepare(comparison);
    this.#transport.select(choice);
    document.body.classList.toggle('steered', clip.player !== undefined);
    query('#steering').hidden = !clip.player;
    const { name, notes } = choice.subject;
    query('#subject-name').textContent = name;
    Object.assign(query('#file-notes'), { hidden: notes.length === 0, textContent: `${name}: ${notes.join('; ')}.` });
    this.#summarise().catch(report);
  }

  #change(settings: Settings): void {
    this.#settings = settings;
    for (const codec of CODECS) {
      const panes = document.querySelectorAll<HTMLElement>(`.panes [data-pane="${codec}"]`);
      for (const pane of panes) pane.hidden = !settings.shown.includes(codec);
    }
    clearTimeout(this.#settling);
    this.#settling = setTimeout(async () => {
      try {
        this.#comparison?.configure(settings);
        await this.#summarise();
      } catch (error) {
        report(error);
      }
    }, SETTLE_MS);
  }

  async #summarise(): Promise<void> {
    const comparison = this.#comparison;
    const streams = CODECS.map((codec) => this.#settings.streams[codec]);
    const wanted = JSON.stringify(streams);
    if (!comparison || this.#summarised === wanted) return;
    this.#summarised = wanted;
    const { rate } = streams[0]!;
    const clip = this.#sampled?.rate === rate ? this.#sampled : await comparison.clip.sample(rate);
    if (comparison === this.#comparison && wanted === this.#summarised)
      summarise({ clip: (this.#sampled = clip), streams });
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
      this.#comparison = this.#playing = undefined;
      this.#transport.select(undefined);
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
