import { Matrix4, type Object3D } from 'three';
import type { PropSource, RemoteAvatar, Sample } from '../../room/index.js';
import type { Mask } from '../api.js';
import type { Report } from '../report.js';
import { Glide } from '../space/glide.js';
import { Placement } from '../show/placement.js';
import type { Stage } from '../space/stage.js';
import {
  copyTransform,
  createTransform,
  decompose,
  isSheared,
  placeUnder,
  type Transform,
  worldMatrix,
} from '../space/transforms.js';
import { BoundObject } from '../write/bound-object.js';
import type { PoseWriter } from '../write/pose-writer.js';
import { MotionMeter } from './motion-meter.js';

/** A place older than this is no guide to where a prop should appear. */
const RECENT_MS = 300;
/** A prop whose owner has fallen silent keeps its speed for whoever takes over, for this long. */
const KEPT_MOTION_MS = 4000;
/** A prop whose poses have run out for this long has stalled. */
const STALL_MS = 80;
/** Between one owner's last pose and the next one's first, a prop goes on as it was for up to this long. */
const COAST_MS = 600;
/** At its fastest a glide closes its gap at 0.6 of the prop's own speed, so the prop neither turns back nor leaps. */
const GLIDE_SLOWNESS = 2.5;
const MIN_GLIDE_MS = 200;
/** Delay alone never leaves a prop more than this far behind. A wider gap means that the new owner has moved it. */
const MAX_LAG_MS = 1000;

const matrix = /* @__PURE__ */ new Matrix4();
const place = /* @__PURE__ */ createTransform();

/** A prop's object on this screen. It shows each owner's poses in turn as one motion, and measures that motion. */
export class ShownProp {
  /** In world space. */
  readonly motion = new MotionMeter();
  /** The moment last shown. NaN while the game moves the object. */
  timeMs = NaN;
  readonly #object: Object3D;
  readonly #stage: Stage;
  readonly #mask: Mask | undefined;
  readonly #report: Report;
  readonly #glide = new Glide();
  /** Where it was last drawn, and when. */
  readonly #last = createTransform();
  #lastMs = -Infinity;
  #fedAtMs = -Infinity;
  #stalledAtMs = -Infinity;
  /** Where its poses last put it, which a glide draws it away from. */
  readonly #truePlace = createTransform();
  #isGliding = false;
  #bound: BoundObject | undefined;
  #source: { readonly avatar: RemoteAvatar; readonly placement: Placement } | undefined;
  #wasMine = false;
  #isSheared = false;

  constructor(object: Object3D, stage: Stage, mask: Mask | undefined, report: Report) {
    this.#object = object;
    this.#stage = stage;
    this.#mask = mask;
    this.#report = report;
  }

  /** Undefined while the game moves the object. */
  get writer(): PoseWriter | undefined {
    return this.#bound?.writer;
  }

  /** Shows a frame of an owner's poses. This poses whatever it rides, which may call the game. */
  show({ avatar, beginsWithJump }: PropSource, isChangingHands: boolean, nowMs: number): void {
    const isNew = avatar !== this.#source?.avatar;
    if (isNew) this.#source = { avatar, placement: new Placement(this.#stage, avatar.peer) };
    const source = this.#source!;
    const { placement } = source;
    const bound = (this.#bound ??= new BoundObject(this.#object, this.#stage));
    const sampled = avatar.sample(nowMs);
    if (source !== this.#source) return;
    this.timeMs = sampled.timeMs;
    if (isChangingHands && !isNew && sampled.starved && nowMs - this.#fedAtMs < COAST_MS) return this.#coast(nowMs);
    const lastWriter = bound.writer;
    const writer = bound.bind(avatar.rig, this.#mask, false);
    const sample = writer.follow(sampled);
    const wasNowhere = placement.state === 'nowhere';
    placement.update(writer, sample, nowMs);
    if (source !== this.#source || placement.state === 'nowhere') return;
    // The last frame's glide is undone first. If a mask keeps poses from moving the object, glides would otherwise add
    // up.
    if (this.#isGliding) this.#moveTo(this.#truePlace);
    writer.write(sample, placement.rootOf);
    writer.writeVisibility(sample);
    this.#read(place);

    if (wasNowhere || sample.jumped) {
      const goesOn = wasNowhere && !beginsWithJump && nowMs - this.#lastMs < RECENT_MS;
      // One that has been caught belongs in the hand at once, however fast it came.
      const speed = sample.toParent && 'avatar' in sample.toParent ? 0 : this.motion.velocity.length();
      if (goesOn) this.#startGlide(speed, nowMs);
      else this.#glide.stop();
      this.motion.cut();
    }
    this.#measure(sample, nowMs);
    this.#draw(nowMs);
    this.#wasMine = false;
    if (writer !== lastWriter) bound.reportMismatch(writer, this.#report);
    this.#reportShear();
  }

  /** Leaves the object to the game, just where it is. */
  letGo(): void {
    this.timeMs = NaN;
    this.#bound?.restore();
    this.#bound = this.#source = undefined;
    this.#isGliding = false;
    this.#glide.stop();
  }

  /** Makes the next owner's poses start with a jump. */
  forgetPlace(): void {
    this.#lastMs = -Infinity;
  }

  /** Notes where the game has put the object, for the moment `timeMs` of its poses. */
  watch(timeMs: number, nowMs: number, hasJumped: boolean): void {
    if (hasJumped || !this.#wasMine) this.motion.cut();
    this.#wasMine = true;
    this.#read(place);
    this.#feed(timeMs, nowMs);
    this.#remember(nowMs);
    this.#reportShear();
  }

  /**
   * A new owner takes a prop from where its own screen showed it, which is some way behind where the old owner had it.
   * The glide carries on from the place on this screen, and closes that gap. `speed` is in units a second.
   */
  #startGlide(speed: number, nowMs: number): void {
    const from = this.#predict(nowMs);
    const lagMs = (1000 * from.position.distanceTo(place.position)) / speed;
    const lengthMs = lagMs <= MAX_LAG_MS ? Math.max(GLIDE_SLOWNESS * lagMs, MIN_GLIDE_MS) : MIN_GLIDE_MS;
    this.#glide.start(from, place, nowMs, lengthMs);
  }

  #coast(nowMs: number): void {
    this.#moveTo(this.#predict(nowMs));
    this.#isGliding = true;
  }

  /** Moves the last place on to where the prop would be now, had it gone on as it was. */
  #predict(nowMs: number): Transform {
    this.motion.advance(this.#last, nowMs - this.#lastMs);
    this.#lastMs = nowMs;
    return this.#last;
  }

  /**
   * Measures the prop's motion. It leaves out poses that are extrapolated, or are being corrected after a stall, since
   * those say nothing of how the prop really moves.
   */
  #measure({ starved, timeMs }: Sample, nowMs: number): void {
    if (starved && nowMs - this.#fedAtMs > STALL_MS) this.#stalledAtMs = nowMs;
    const isStalled = this.#stalledAtMs > this.#fedAtMs;
    const isStuck = nowMs - this.#stalledAtMs < RECENT_MS || place.position.equals(this.#truePlace.position);
    if (nowMs - this.#fedAtMs > KEPT_MOTION_MS) this.motion.stop();
    if (isStalled && isStuck) this.motion.cut();
    else if (!starved) this.#feed(timeMs, nowMs);
  }

  #feed(timeMs: number, nowMs: number): void {
    this.motion.add(place.position, place.quaternion, timeMs);
    this.#fedAtMs = nowMs;
  }

  #draw(nowMs: number): void {
    copyTransform(place, this.#truePlace);
    this.#isGliding = this.#glide.apply(place, nowMs);
    if (this.#isGliding) this.#moveTo(place);
    this.#remember(nowMs);
  }

  #remember(nowMs: number): void {
    copyTransform(place, this.#last);
    this.#lastMs = nowMs;
  }

  #read(out: Transform): void {
    decompose(worldMatrix(this.#object, matrix), this.#last.quaternion, out);
    this.#isSheared = isSheared(matrix);
  }

  /** A pose cannot carry shear, so other screens would show the prop at another angle and size. */
  #reportShear(): void {
    if (!this.#isSheared) return;
    this.#report(
      'sheared-prop',
      'is turned under a parent that is scaled unevenly, so it looks different on each screen: give it another parent',
    );
  }

  #moveTo(target: Transform): void {
    placeUnder(worldMatrix(this.#object.parent, matrix), this.#object, target, true);
  }
}
