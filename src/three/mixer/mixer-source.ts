import { AdditiveAnimationBlendMode, type AnimationMixer, LoopOnce, LoopPingPong } from 'three';
import { describe } from '../../base/index.js';
import {
  ADDITIVE,
  FILL,
  type Mix,
  type MixEntry,
  type MixSource,
  NORMAL,
  ONCE,
  PING_PONG,
  REPEAT,
  turnedBones,
} from '../../clip/index.js';
import type { CodecName } from '../../codec/index.js';
import { animationOf, ClipBake, originalsOf, type Subject } from './clip-baker.js';
import { type Action, activeActions, isNodeNumber, originalValue, type Property } from './mixer-internals.js';

/** How many values of poses and clips may be baked at one moment, by all published objects together: about 50 poses. */
const VALUES_PER_FRAME = 25_000;
/** A mixer's fallback values change when it is stopped and started, and each set takes a place in the list of clips. */
const MOST_FILLS = 8;
/** Once the weights on a property add up to this, nothing of its fallback value shows. */
const FULL = 0.9999;

const budget = { timeMs: NaN, values: 0 };

/** Returns the `mixer` option, or undefined for none. Throws if it is no mixer, or the codec cannot use one. */
export function checkMixer(
  mixer: AnimationMixer | undefined,
  codec: CodecName | undefined,
): AnimationMixer | undefined {
  if (mixer === undefined || mixer === null) return undefined;
  if (typeof mixer.clipAction !== 'function')
    throw new TypeError(`mixer must be an AnimationMixer, got ${describe(mixer)}`);
  if (codec === 'delta')
    throw new RangeError("mixer needs the 'predictive' codec: leave out either it or codec: 'delta'");
  return mixer;
}

/** Tells a publication what an `AnimationMixer` is playing, in clips that it bakes as they are first played. */
export class MixerSource implements MixSource {
  readonly mixer: AnimationMixer;
  /** The bones that some baked clip turns. They need no counting of spins, since the clip says which way they go. */
  readonly turned = new Set<number>();
  readonly #onUnsendable: (clipName: string) => void;
  #mix: Mix = { time: 0, entries: [] };
  /** The object that the clips were baked for. They are all baked again when its rig changes. */
  #subject: Subject | undefined;
  #bakes = new WeakMap<Action, ClipBake>();
  #fills: ClipBake[] = [];

  constructor(mixer: AnimationMixer, onUnsendable: (clipName: string) => void) {
    this.mixer = mixer;
    this.#onUnsendable = onUnsendable;
  }

  read(): Mix {
    return this.#mix;
  }

  /** Notes what the mixer is playing. Returns whether it posed the object to bake, and so spoilt the last pose read. */
  update(subject: Subject, timeMs: number): boolean {
    if (subject.rig !== this.#subject?.rig) {
      this.#subject = subject;
      this.#bakes = new WeakMap();
      this.#fills = [];
      this.turned.clear();
    }
    if (budget.timeMs !== timeMs) Object.assign(budget, { timeMs, values: VALUES_PER_FRAME });
    const valuesBefore = budget.values;
    const { time } = this.mixer;
    const entries: MixEntry[] = [];
    const totals = new Map<Property, number>();
    for (const action of activeActions(this.mixer)) {
      const { weight, fade } = weightOf(action, time);
      const blend = action.blendMode === AdditiveAnimationBlendMode ? ADDITIVE : NORMAL;
      const bake = weight > 0 ? this.#bakeOf(action, blend === ADDITIVE) : this.#bakes.get(action);
      if (!bake || bake.result?.movesNothing) continue;
      for (const property of bake.animation.properties) {
        totals.set(property, (totals.get(property) ?? 0) + (blend === NORMAL && weight > 0 ? weight : 0));
      }
      if (weight > 0)
        entries.push({ clip: bake.result?.clip, blend, weight, fade, ...timingOf(action, bake.result?.travels) });
    }
    const clip = entries.length > 0 ? this.#fillFor(totals)?.result?.clip : undefined;
    if (clip) entries.push({ clip, blend: FILL, loop: ONCE, time: 0, speed: 0, weight: 1, fade: 0 });
    this.#mix = { time, entries };
    return budget.values !== valuesBefore;
  }

  #bakeOf(action: Action, isAdditive: boolean): ClipBake {
    const { duration, name } = action.getClip();
    let bake = this.#bakes.get(action);
    if (!bake || bake.animation.isAdditive !== isAdditive || !Object.is(bake.animation.duration, duration)) {
      this.#bakes.set(action, (bake = new ClipBake(this.#subject!, animationOf(action, isAdditive))));
    }
    if (bake.result) return bake;
    const { result } = this.#advance(bake);
    for (const bone of result?.clip ? turnedBones(result.clip) : []) this.turned.add(bone);
    if (result && !result.clip && !result.movesNothing) this.#onUnsendable(name);
    return bake;
  }

  /** The mixer's fallback values as a clip, while any of them shows. They are seldom other than the rig's rest pose. */
  #fillFor(totals: ReadonlyMap<Property, number>): ClipBake | undefined {
    const showing = [...totals.keys()].filter((property) => totals.get(property)! < FULL);
    if (showing.length === 0) return undefined;
    let fill = this.#fills.find(({ animation }) =>
      showing.every((property) => {
        const index = animation.properties.indexOf(property);
        return index >= 0 && originalValue(property).every((value, k) => value === animation.valueOf(index, 0)[k]);
      }),
    );
    if (!fill && this.#fills.length < MOST_FILLS) {
      this.#fills.push(
        (fill = new ClipBake(this.#subject!, originalsOf([...totals.keys()].filter(isNodeNumber)), true)),
      );
    }
    return fill && this.#advance(fill);
  }

  #advance(bake: ClipBake): ClipBake {
    if (!bake.result && budget.values > 0) budget.values -= bake.advance(budget.values);
    return bake;
  }
}

/** A fade is worked out afresh, since games start one after the mixer's update as well as before it. */
function weightOf(action: Action, now: number): Pick<MixEntry, 'weight' | 'fade'> {
  const fading = action._weightInterpolant;
  if (!action.enabled || !fading) return { weight: action.enabled ? action.getEffectiveWeight() : 0, fade: 0 };
  const [start = 0, end = 0] = fading.parameterPositions;
  const [from = 0, to = 0] = fading.sampleValues;
  if (now >= end) return { weight: action.weight * to, fade: 0 };
  const fade = (action.weight * (to - from)) / (end - start || 1);
  return { weight: action.weight * from + fade * Math.max(0, now - start), fade };
}

/** Each lap of a clip that travels counts as a new start, since a game may move the root to make up for the jump. */
function timingOf(action: Action, travels = false): Pick<MixEntry, 'loop' | 'time' | 'speed'> {
  const { duration } = action.getClip();
  const { time, _loopCount: laps } = action;
  const speed = action.paused || action._startTime !== null ? 0 : action.getEffectiveTimeScale();
  if (action.loop === LoopPingPong) {
    const isComingBack = (laps & 1) === 1 && (laps > 0 || speed < 0);
    return { loop: PING_PONG, time: isComingBack ? duration + time : time, speed };
  }
  const ends =
    action.loop === LoopOnce || action.repetitions - Math.max(laps, 0) <= 1 || !(time >= 0 && time < duration);
  return { loop: ends || travels ? ONCE : REPEAT, time, speed };
}
