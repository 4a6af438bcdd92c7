import type { Pose } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import type { Meta, Room } from 'posewire/room';
import { createRandom } from '../../../src/base/index.js';
import { PropPlayer } from '../../prop-player.js';
import type { Dice } from './dice.js';
import type { Findings } from './findings.js';
import { CLIPS, createPlainGame, createThreeGame, FULL_RIG, type Game, type GameOptions } from './game.js';
import { PoseLog } from './pose-log.js';

/** Players gather at sites in a row, and so see some others nearby and the rest far away. */
const SITES = 4;
const SITE_SPACING_METRES = 180;
const SITE_WIDTH_METRES = 40;
const MAX_DRIFT = 500e-6;
/** Times on the wire wrap after 70 minutes, so clocks that start anywhere in this span wrap at all stages of a run. */
const MAX_CLOCK_OFFSET_MS = 2 ** 22;

/** The mean time between one player's deeds with the ball, and the ball's id in records. */
const DEED_SECONDS = 20;
export const BALL = 'prop:ball';

/** What sets one player apart. */
export interface Part extends Pick<GameOptions, 'codec' | 'rate'> {
  readonly name: string;
  /** Whether they play through the three.js plugin. */
  readonly objects: boolean;
  /** Whether they are sent the avatar of the player with this name. */
  sees(name: string): boolean;
}

/** A clock with an offset and a drift of its own, given the soak's. */
export function createDriftingClock(dice: Dice): (soakMs: number) => number {
  const offsetMs = dice.between(0, MAX_CLOCK_OFFSET_MS);
  const speed = 1 + dice.between(-MAX_DRIFT, MAX_DRIFT);
  return (soakMs) => offsetMs + speed * soakMs;
}

/** One player, from joining to leaving: plays the fixtures at whim, and logs every pose. */
export class Performer {
  readonly room: Room;
  readonly part: Part;
  readonly game: Game;
  readonly maxError: number;
  readonly hand: PropPlayer;
  readonly log = new PoseLog();
  /** Its pose now, on the fixtures' rig. */
  readonly pose: Pose = FULL_RIG.rest.slice();
  meta: Meta = {};
  /** Since when it has been in the room without a break. Infinity while it is not. */
  presentSinceMs = Infinity;
  /** While true it stands still, and does nothing new. */
  resting = false;
  readonly #findings: Findings;
  readonly #dice: Dice;
  readonly #clock: () => number;
  #clip = CLIPS[0]!;
  #frame = 0;
  /** Which of the clip's frames `pose` is. */
  #index = 0;
  #place = { x: 0, z: 0 };
  #teleports = 0;
  #stillUntilMs = 0;
  #hasFirstRig = true;

  constructor(room: Room, part: Part, clock: () => number, findings: Findings, dice: Dice) {
    this.room = room;
    this.part = part;
    this.#findings = findings;
    this.#dice = dice;
    this.#clock = clock;
    this.hand = new PropPlayer(room, createRandom(Math.floor(clock())));
    this.maxError = dice.pick([0.0005, 0.001, 0.001, 0.002]);
    const options = { codec: part.codec, rate: part.rate, maxError: this.maxError, clock };
    const onError = (error: Error): void => findings.fault('error', `${part.name}: ${error.message}`);
    room.on('error', onError);
    room.on('pose', ({ id, rig, sent }) => {
      const moment = sent && id !== BALL && this.log.find(sent.source);
      if (moment) moment.sent ??= { rig, source: sent.source.slice() };
    });
    this.game = part.objects ? createThreeGame(room, options, onError) : createPlainGame(room, options);
    this.#teleport();
  }

  frame(): void {
    if (!this.resting && this.#findings.nowMs >= this.#stillUntilMs) this.#move();
    this.hand.frame(this.#clock(), this.resting ? 0 : 1 / (DEED_SECONDS * this.part.rate));
    this.game.frame(this.pose, this.#clip, this.#index);
  }

  /** Call it once a second. */
  improvise(): void {
    const dice = this.#dice;
    if (dice.onceIn(20)) this.#stillUntilMs = this.#findings.nowMs + dice.between(200, 12_000);
    if (dice.onceIn(60)) this.#teleport();
    if (dice.onceIn(40)) this.changeMeta({ mood: dice.below(1000) });
    if (dice.onceIn(90)) this.#changeRig();
  }

  /** Takes its first rig or its other, and starts the same clip at the same place every time. */
  startDrill(rig: 'first' | 'other'): void {
    if (this.#hasFirstRig !== (rig === 'first')) this.#changeRig();
    this.#frame = this.#stillUntilMs = 0;
    this.#teleportTo({ x: 0, z: 0 }, CLIPS[0]!);
  }

  changeMeta(changes: Meta): void {
    this.game.setMeta((this.meta = { ...this.meta, ...changes }));
  }

  #changeRig(): void {
    this.game.changeRig();
    this.#hasFirstRig = !this.#hasFirstRig;
    // One moment has one rig.
    this.#move();
  }

  #teleport(): void {
    const dice = this.#dice;
    const siteX = SITE_SPACING_METRES * (dice.below(SITES) - SITES / 2);
    const place = { x: siteX + dice.between(0, SITE_WIDTH_METRES), z: dice.between(0, SITE_WIDTH_METRES) };
    this.#teleportTo(place, dice.pick(CLIPS));
  }

  #teleportTo(place: { x: number; z: number }, clip: PoseClip): void {
    this.#place = place;
    this.#clip = clip;
    this.#teleports++;
    this.game.teleport();
    this.#move();
  }

  #move(): void {
    const { frames, rate } = this.#clip;
    const { pose } = this;
    this.#frame += rate / this.part.rate;
    // There and back again, since a clip that travels does not loop.
    const last = frames.length - 1;
    this.#index = Math.abs((Math.floor(this.#frame) % (2 * last)) - last);
    pose.set(frames[this.#index]!);
    pose[0]! += this.#place.x;
    pose[1] = this.log.begin(this.#findings.nowMs, this.#teleports);
    pose[2]! += this.#place.z;
  }
}
