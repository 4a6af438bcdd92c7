import type { CodecName } from 'posewire/codec';
import type { Object3D } from 'three';
import { paletteColour } from '../common/dom.js';
import { Playhead } from './playhead.js';
import { perform, type Performer, Puppet } from './puppet.js';
import { Remote, type RemoteListener } from './remote.js';
import { CODECS, type Settings } from './settings.js';
import type { Clip, Subject } from './subject.js';

/** The games on both ends run at 60 Hz whatever the display does, so a slow machine shows the same figures. */
const STEP_MS = 1000 / 60;

/** The palette's name for each pane's colour. */
export const PANE_COLOURS = { source: 'blue', predictive: 'accent', delta: 'amber' } as const;

/** One clip on one model, streamed through both codecs. A steered player goes with and without its clips instead. */
export class Comparison {
  readonly clip: Clip;
  readonly playhead: Playhead;
  readonly source: Puppet;
  readonly remotes: Readonly<Record<CodecName, Remote>>;
  nowMs = 0;
  #steps = 0;

  constructor(subject: Subject, clip: Clip, listenerFor: (codec: CodecName) => RemoteListener) {
    const { animation, player } = clip;
    const direct = (object: Object3D): Performer => player?.direct(object) ?? perform(object, animation);
    this.clip = clip;
    const playhead = (this.playhead = new Playhead(player ? Infinity : animation.duration));
    const source = (this.source = new Puppet(subject.create(paletteColour(PANE_COLOURS.source)), direct));
    source.poseAt(0);
    const remote = (codec: CodecName): Remote => {
      const colour = paletteColour(PANE_COLOURS[codec]);
      const mixer = codec === 'predictive' ? source.performer!.mixer : undefined;
      return new Remote({ subject, direct, mixer, source, playhead, colour, listener: listenerFor(codec) });
    };
    this.remotes = { predictive: remote('predictive'), delta: remote('delta') };
  }

  configure(settings: Settings): void {
    for (const codec of CODECS)
      this.remotes[codec].configure(settings.streams[this.clip.player ? 'predictive' : codec], settings, this.nowMs);
  }

  /** Lets time pass. `speed` slows the clip only: packets keep their rate, so any stepping would show. */
  advance(elapsedMs: number, speed: number): void {
    const { playhead, source, remotes } = this;
    this.nowMs += elapsedMs;
    while ((this.#steps + 1) * STEP_MS <= this.nowMs) {
      const timeMs = ++this.#steps * STEP_MS;
      const jumped = playhead.advance(timeMs, (speed * STEP_MS) / 1000);
      this.clip.player?.advanceTo(playhead.seconds);
      source.poseAt(playhead.seconds);
      for (const codec of CODECS) remotes[codec].step(timeMs, STEP_MS, jumped);
    }
    const aheadSeconds = (speed * (this.nowMs - this.#steps * STEP_MS)) / 1000;
    source.poseAt(Math.min(playhead.seconds + aheadSeconds, playhead.duration));
    for (const codec of CODECS) remotes[codec].show(this.nowMs);
  }

  dispose(): void {
    for (const codec of CODECS) this.remotes[codec].dispose();
    this.source.dispose();
  }
}
