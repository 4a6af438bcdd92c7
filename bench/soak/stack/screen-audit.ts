import { isDeepStrictEqual } from 'node:util';
import { blendPoses, type PoseRecord, type RemoteAvatar } from 'posewire/room';
import { type Object3D, Vector3 } from 'three';
import { MATRIX_LENGTH, worldMatrices } from '../../../src/pose/index.js';
import type { Findings } from './findings.js';
import { FULL_RIG } from './game.js';
import { BALL, type Performer } from './performer.js';
import { errorAt, errorBetween, type Moment } from './pose-log.js';

/** `delta` promises no bound. It is about a millimetre off, and each node that it passes encodes it again. */
export const DELTA_TOLERANCE_METRES = 0.005;
/** What the worst link may add to any wait. */
export const NETWORK_SLACK_MS = 4000;
/** A player who crashes is noticed by the time-out. */
export const DEPARTURE_MS = 10_000 + NETWORK_SLACK_MS;

/** A player's view of the others. */
interface Screen {
  readonly clock: () => number;
  /** The newest moment that has come of each avatar. */
  readonly heard: Map<string, Moment>;
  /** Of each avatar with a mixer, its last record and when that came. */
  readonly unchecked: Map<string, { readonly record: PoseRecord; readonly atMs: number }>;
}

const boundOf = ({ part, maxError }: Performer): number => (part.codec === 'delta' ? DELTA_TOLERANCE_METRES : maxError);

/** How far the worst of an object's bones is from where its sender has it, in metres. */
function errorOfObject(object: Object3D, { pose, game }: Performer): number {
  const world = worldMatrices(FULL_RIG, pose, new Float64Array(MATRIX_LENGTH * FULL_RIG.boneCount));
  const errors = FULL_RIG.names.slice(0, game.boneCount).map((name, bone) => {
    const source = new Vector3().fromArray(world, MATRIX_LENGTH * (bone + 1) - 3);
    return object.getObjectByName(name)!.getWorldPosition(new Vector3()).distanceTo(source);
  });
  return Math.max(...errors);
}

/** Holds what every player of one room is sent and shows against what the others did. */
export class ScreenAudit {
  readonly #findings: Findings;
  readonly #maxLagMs: number;
  readonly #screens = new Map<Performer, Screen>();
  /** By avatar: those who are here, and those who may still be seen. */
  readonly #senders = new Map<string, { readonly performer: Performer; goneByMs: number }>();

  /** `longestGapMs` is the time between two poses at the lowest rate that the room may choose. */
  constructor(findings: Findings, longestGapMs: number) {
    this.#findings = findings;
    this.#maxLagMs = longestGapMs + NETWORK_SLACK_MS;
  }

  add(performer: Performer, clock: () => number): void {
    const screen: Screen = { clock, heard: new Map(), unchecked: new Map() };
    this.#screens.set(performer, screen);
    this.#senders.set(performer.game.avatarId, { performer, goneByMs: Infinity });
    performer.room.on('pose', (record) => record.local || record.id === BALL || this.#hear(performer, screen, record));
    performer.room.on('leave', ({ id }) => {
      screen.heard.delete(id);
      screen.unchecked.delete(id);
    });
  }

  remove(performer: Performer, crashed: boolean): void {
    const waitMs = crashed ? DEPARTURE_MS : NETWORK_SLACK_MS;
    this.#screens.delete(performer);
    this.#senders.get(performer.game.avatarId)!.goneByMs = this.#findings.nowMs + waitMs;
  }

  /** Checks that every screen has everybody who is here, up to date, and nobody who has long gone. */
  checkPresence(): void {
    const findings = this.#findings;
    const { nowMs } = findings;
    for (const [viewer, screen] of this.#screens) {
      for (const { record } of screen.unchecked.values()) this.#checkPose(viewer, screen, record);
      screen.unchecked.clear();
    }
    for (const [id, { goneByMs }] of this.#senders) if (nowMs > goneByMs) this.#senders.delete(id);
    for (const [{ room, part }, { clock }] of this.#screens) {
      for (const avatar of room.avatars.values()) {
        if (!this.#senders.has(avatar.id)) findings.fault('departure', `${part.name} still shows ${avatar.id}`);
        // The plugin samples for itself.
        if (!part.objects) avatar.sample(clock());
      }
    }
    this.#forEachPair((viewer, sender, { heard }) => {
      const id = sender.game.avatarId;
      const lagMs = viewer.room.avatars.has(id) ? nowMs - (heard.get(id)?.endedAtMs ?? -Infinity) : Infinity;
      findings.worstLagMs = Math.max(findings.worstLagMs, lagMs);
      if (lagMs > this.#maxLagMs)
        findings.fault('liveness', `${viewer.part.name} is ${lagMs} ms behind ${sender.part.name}`);
    });
  }

  /** Once all have stood still for a while: checks that each is shown in their very last pose, rig and meta. */
  checkRest(): void {
    const owners = [...this.#screens.keys()].filter(({ hand }) => hand.ownsBall).length;
    this.#findings.counts.ownedProps++;
    if (owners !== 1) this.#findings.fault('rest', `the ball has ${owners} owners`);
    this.#forEachPair((viewer, sender, { clock }) => {
      const avatar = viewer.room.avatars.get(sender.game.avatarId);
      const flaw = avatar ? this.#findFlaw(avatar, clock(), viewer, sender) : 'not at all';
      if (flaw) this.#findings.fault('rest', `${viewer.part.name} shows ${sender.part.name} ${flaw}`);
    });
  }

  #findFlaw(avatar: RemoteAvatar, nowMs: number, viewer: Performer, sender: Performer): string | undefined {
    const { counts } = this.#findings;
    const { from, to, amount } = avatar.sample(nowMs);
    const { sent } = sender.log.newest;
    if (avatar.rig.hash !== sent?.rig.hash) return 'with another rig';
    if (!isDeepStrictEqual(avatar.meta, sender.meta)) return 'with another meta';
    const shown = new Float32Array(from.length);
    blendPoses(avatar.rig, from, to, amount, shown);
    const errorMetres = errorBetween(avatar.rig, sent.source, shown);
    counts.restingPoses++;
    if (!(errorMetres <= boundOf(sender))) return `${errorMetres} m off`;
    if (!viewer.game.objectOf) return undefined;
    const object = viewer.game.objectOf(avatar.id);
    const objectMetres = object ? errorOfObject(object, sender) : Infinity;
    counts.restingObjects++;
    return objectMetres <= boundOf(sender) ? undefined : `on an object that is ${objectMetres} m off`;
  }

  /** Visits each viewer with each sender that they should see, if both have been here for long enough to have met. */
  #forEachPair(visit: (viewer: Performer, sender: Performer, screen: Screen) => void): void {
    const sinceMs = this.#findings.nowMs - NETWORK_SLACK_MS;
    const settled = [...this.#screens].filter(([{ presentSinceMs }]) => presentSinceMs <= sinceMs);
    for (const [viewer, screen] of settled) {
      for (const [sender] of settled)
        if (sender !== viewer && viewer.part.sees(sender.part.name)) visit(viewer, sender, screen);
    }
  }

  /** Where clips play, a room fills the gap before a pose with records that were never sent. So the last of a burst counts. */
  #hear(viewer: Performer, screen: Screen, record: PoseRecord): void {
    if (!this.#senders.get(record.id)?.performer.game.hasMixer) return this.#checkPose(viewer, screen, record);
    const atMs = this.#findings.nowMs;
    const last = screen.unchecked.get(record.id);
    if (last && last.atMs !== atMs) this.#checkPose(viewer, screen, last.record);
    const teleported = record.teleported || (last?.atMs === atMs && last.record.teleported);
    screen.unchecked.set(record.id, { record: { ...record, pose: record.pose.slice(), teleported }, atMs });
  }

  #checkPose(viewer: Performer, { heard }: Screen, { id, rig, pose, teleported }: PoseRecord): void {
    const findings = this.#findings;
    const sender = this.#senders.get(id)?.performer;
    if (!sender) return findings.fault('departure', `${viewer.part.name} got a pose of ${id}, who has gone`);
    const { name, codec } = sender.part;
    if (!viewer.part.sees(name))
      findings.fault('departure', `${viewer.part.name} got a pose of ${name}, who is hidden`);
    const moment = sender.log.find(pose);
    const errorMetres = moment ? errorAt(moment, rig, pose) : Infinity;
    findings.counts.poses++;
    if (sender.game.hasMixer) findings.counts.posesWithMixer++;
    findings.worstErrorMetres[codec] = Math.max(findings.worstErrorMetres[codec], errorMetres);
    if (!(errorMetres <= boundOf(sender))) {
      return findings.fault('bound', `${viewer.part.name} got a ${codec} pose of ${name} that is ${errorMetres} m off`);
    }
    if (!teleported && moment!.teleports !== (heard.get(id) ?? moment!).teleports) {
      findings.fault('bound', `${viewer.part.name} was not told that ${name} teleported`);
    }
    heard.set(id, moment!);
  }
}
