import { checkTime } from '../../base/index.js';
import { CLIP_LIMITS, type MixSource } from '../../clip/index.js';
import { type CodecOptions, type Delivery, isKeyframe } from '../../codec/index.js';
import { wrapTime } from '../../playout/index.js';
import { checkRig, type Pose, type Rig } from '../../pose/index.js';
import { avatarIdOfProp, type Claim } from '../claim.js';
import type { LibraryUser, Resource } from '../library.js';
import { ROOM_LIMITS } from '../limits.js';
import { copyParent, type Description, encodeEvent, hashesOf, isSameParent, type PoseMessage } from '../messages.js';
import { PoseTap } from '../pose-tap.js';
import type { ClaimedPublication } from '../props/parts.js';
import type { RoomCore } from '../room-core.js';
import type { Json, Meta, Parent, PoseRecord, Publication, PublishOptions } from '../room.js';
import { ClipOffers } from './clip-offers.js';
import { Describer } from './describer.js';
import { Heartbeat } from './heartbeat.js';
import { PoseStream } from './pose-stream.js';
import { checkPublishOptions } from './publish-options.js';
import { SendSchedule } from './send-schedule.js';

/** Messages that may wait for an update. Beyond it they are stale, and a keyframe takes their place. */
const MAX_QUEUED = 32;

const RUNNING_ON = { first: false, teleported: false, still: false };
const AT_REST = { ...RUNNING_ON, still: true };

/** What an avatar hands its room to carry. A description that is not new is for those who asked for it. */
export type AvatarMessage =
  | { readonly kind: 'pose'; readonly pose: PoseMessage }
  | { readonly kind: 'description'; readonly description: Description; readonly isNew: boolean }
  | { readonly kind: 'event'; readonly event: Uint8Array };

/** What a published avatar needs from the room that carries it. */
export interface Carriage {
  readonly core: RoomCore;
  readonly peer: string;
  /** What the link promises. A publication's options are checked against this. */
  readonly delivery: Delivery;
  /** True while receivers tell of lost poses. Poses are then coded for `lossy` delivery, whatever was promised. */
  readonly isLosing?: boolean;
  /** How long after listing a clip receivers have it: Infinity if they say when. Undefined if they take no clips. */
  readonly clipWaitMs: number | undefined;
  /** While false, poses are skipped before they are encoded. */
  canSend(): boolean;
}

/** What the plugin and props add to the options of a publication. */
export interface MixOptions extends PublishOptions {
  /** Tells which clips gave each pose, so that only the difference from them need be sent. */
  readonly mix?: MixSource;
  readonly claim?: Claim;
}

/** A publication of one of our own rooms. */
export interface MixedPublication extends Publication {
  setMix(mix: MixSource | undefined): void;
}

/** The sending side of an avatar: turns the game's calls into messages, which its publisher takes. */
export class PublishedAvatar implements MixedPublication, ClaimedPublication, LibraryUser {
  readonly [Symbol.toStringTag] = 'Publication';
  readonly id: string;
  /** It is `new` until its first pose. Once it has `ended`, its last messages can still be taken. */
  state: 'new' | 'live' | 'ended' = 'new';
  readonly #carriage: Carriage;
  readonly #codecOptions: CodecOptions;
  readonly #schedule: SendSchedule;
  readonly #heartbeat: Heartbeat;
  readonly #describer: Describer;
  readonly #tap: PoseTap;
  readonly #queue: AvatarMessage[] = [];
  readonly #events: Uint8Array[] = [];

  /** The stream being sent, and the one that the game's next pose will start. */
  #stream: PoseStream | undefined;
  #nextStream: PoseStream | undefined;
  #mix: MixSource | undefined;
  /** The clips of the stream being sent. */
  clips = this.#createClipOffers();
  /** How the game's next pose follows the last. */
  #nextMove: 'glide' | 'teleport' = 'glide';
  #teleports = 0;
  #eventSequence = 0;
  /** What to add to a pose's stamp to get the same moment on the room's clock. */
  #toRoomMs = 0;
  #isAtRest = false;

  constructor(carriage: Carriage, id: string, rig: Rig, options: MixOptions = {}) {
    const { rate, meta } = checkPublishOptions(options, carriage.delivery);
    const { mix, claim, codec, maxError, keyframeInterval, grid } = options;
    this.id = id;
    this.#carriage = carriage;
    this.#codecOptions = { codec, maxError, keyframeInterval, grid };
    this.#mix = mix;
    this.#schedule = new SendSchedule(rate);
    this.#heartbeat = new Heartbeat(this.#schedule.intervalMs, claim !== undefined);
    this.#describer = new Describer(rate, meta, claim);
    this.#tap = new PoseTap(carriage.core);
    this.#nextStream = this.#createStream(rig);
  }

  /** The rig of the poses being sent. Undefined before the first. */
  get rig(): Rig | undefined {
    return this.#stream?.rig;
  }

  isDue(timeMs: number): boolean {
    const heartbeat = this.#heartbeat;
    const isWanted =
      this.#schedule.isDue(timeMs) || heartbeat.isRewind(timeMs) || (this.#isRefreshDue && timeMs > heartbeat.poseMs);
    return isWanted && this.state !== 'ended' && this.#carriage.canSend();
  }

  send(pose: Pose, timeMs: number, parent: Parent = null, roomTimeMs = timeMs): void {
    checkTime(timeMs);
    checkTime(roomTimeMs);
    const newParent = isSameParent(parent, this.#describer.current.parent) ? undefined : copyParent(parent);
    if (this.state === 'ended' || !this.#carriage.canSend()) return;
    this.#carriage.core.guard.batch(() => this.#sendPose(pose, timeMs, newParent, roomTimeMs));
  }

  teleport(): void {
    this.#nextMove = 'teleport';
  }

  setRig(rig: Rig): void {
    this.#nextStream = checkRig(rig).hash === this.rig?.hash ? undefined : this.#createStream(rig);
  }

  setMix(mix: MixSource | undefined): void {
    this.#mix = mix;
  }

  setMeta(meta: Meta): void {
    this.#describer.setMeta(meta);
  }

  setClaim(claim: Claim): void {
    this.#describer.revise({ claim });
  }

  beat(): void {
    this.#heartbeat.hasten();
  }

  restate(nowMs: number): void {
    if (this.#isAtRest) this.#record(nowMs + this.#carriage.core.clockSkewMs - this.#toRoomMs, AT_REST);
  }

  emit(name: string, data: Json | undefined, timeMs: number, roomTimeMs = timeMs): void {
    checkTime(roomTimeMs);
    const event = encodeEvent({ sequence: this.#eventSequence, wireTime: wrapTime(checkTime(timeMs)), name, data });
    if (this.state === 'ended') return;
    this.#eventSequence++;
    const { core } = this.#carriage;
    const overflows = this.#events.push(event) > ROOM_LIMITS.pendingEvents;
    if (overflows) this.#events.shift();
    core.emit('emit', { ...this.#recordedAs, local: true, name, data, timeMs: roomTimeMs });
    if (!overflows) return;
    const message = `more than ${ROOM_LIMITS.pendingEvents} events waited to be sent, so the oldest were dropped`;
    core.report('too-many-events', message);
  }

  unpublish(): void {
    if (this.state === 'ended') return;
    this.state = 'ended';
    const { core } = this.#carriage;
    core.library.exchange(this, hashesOf(this.#describer.current), []);
    if (!this.#describer.current.claim) core.emit('unpublish', this.id);
  }

  /** Has the description and a keyframe sent, for receivers that are new or lost. */
  refresh(): void {
    this.#describer.ask();
  }

  /** With `acked` delivery: the pose with this sequence number has arrived. */
  acknowledge(sequence: number): void {
    this.#stream?.encoder.acknowledge(sequence);
  }

  /** Hands over what is waiting, in order, with a heartbeat if one is due. Call it at each update that may send. */
  takeMessages(nowMs: number, sink: (message: AvatarMessage) => void): void {
    if (!this.#stream) return;
    const idleMs = this.#heartbeat.noteUpdate(nowMs);
    if (idleMs !== undefined && this.state === 'live') this.#idle(idleMs);
    if (this.#queue.length > 0) for (const message of this.#queue.splice(0)) sink(message);
    if (this.#stream.mixEncoder) this.clips.noteListed(nowMs + (this.#carriage.clipWaitMs ?? Infinity));
    if (this.#events.length > 0) for (const event of this.#events.splice(0)) sink({ kind: 'event', event });
  }

  /** A prop is recorded as one avatar, whoever sends it. */
  get #recordedAs(): Pick<PoseRecord, 'id' | 'peer'> {
    const { claim } = this.#describer.current;
    return claim ? { id: avatarIdOfProp(claim.prop), peer: '' } : { id: this.id, peer: this.#carriage.peer };
  }

  get #isRefreshDue(): boolean {
    return this.#describer.isRefreshDue(this.#heartbeat.updatedAtMs);
  }

  get #hasClips(): boolean {
    return this.#mix !== undefined && this.#carriage.clipWaitMs !== undefined;
  }

  /** What poses are to be coded for now. When it changes, the next pose starts a new stream. */
  get #delivery(): Delivery {
    return this.#carriage.isLosing ? 'lossy' : this.#carriage.delivery;
  }

  #createStream(rig: Rig): PoseStream {
    const delivery = this.#delivery;
    const options = { ...this.#codecOptions, delivery };
    // An interval that was chosen for one delivery may be out of range for another.
    if (delivery !== this.#carriage.delivery) delete options.keyframeInterval;
    return new PoseStream(rig, options, this.#hasClips);
  }

  #sendPose(pose: Pose, timeMs: number, newParent: Parent | undefined, roomTimeMs: number): void {
    const rewound = this.#heartbeat.isRewind(timeMs);
    let stream = this.#nextStream ?? this.#stream!;
    const suits = stream.delivery === this.#delivery && (stream.mixEncoder !== undefined) === this.#hasClips;
    if (rewound || !suits) stream = this.#createStream(stream.rig);
    if (this.#isRefreshDue) stream.encoder.requestKeyframe();
    // A clip is made for one rig.
    const clips = stream.rig.hash === this.rig?.hash ? this.clips : this.#createClipOffers();
    stream.mixEncoder?.setMix(this.#mix!.read(), timeMs, (clip) => clips.indexOf(clip, this.#heartbeat.updatedAtMs));
    // This throws on a bad pose, so nothing changes before it.
    const packet = stream.encoder.encodeIfChanged(pose);

    const isChanged = stream !== this.#stream || (stream.mixEncoder && clips.hashes !== this.#describer.current.clips);
    const resources = isChanged ? this.#adopt(stream, clips) : [];
    if (rewound) this.#schedule.restart(timeMs);
    else this.#schedule.advance(timeMs);
    stream.pose.set(pose);
    this.#heartbeat.notePose(timeMs);
    this.#toRoomMs = roomTimeMs - timeMs;
    if (newParent !== undefined) this.#describer.revise({ parent: newParent });
    const teleported = this.#nextMove === 'teleport';
    this.#nextMove = 'glide';
    if (teleported) this.#teleports++;
    if (packet || teleported || newParent !== undefined) this.#queuePose(packet, timeMs, false, teleported);
    else if (!this.#standStill(timeMs) && stream.mixEncoder?.runsOn) this.#record(timeMs, RUNNING_ON);
    // If another player uses the same rig or clips, this room now has them and need not ask.
    for (const resource of resources) this.#carriage.core.library.supply(resource);
  }

  #createClipOffers(): ClipOffers {
    return new ClipOffers(() => this.#reportFullList());
  }

  #reportFullList(): void {
    const { listClips, listBytes, listMemoryBytes } = CLIP_LIMITS;
    const limits = `${listClips} clips, ${listBytes / 2 ** 20} MiB on the wire or ${listMemoryBytes / 2 ** 20} MiB decoded`;
    const message = `avatar ${this.#recordedAs.id} has played more than ${limits}, so poses travel without further ones`;
    this.#carriage.core.report('too-many-clips', message, undefined, 'list');
  }

  /** Describes a new stream or a longer list of clips, and gives what the avatar now uses. */
  #adopt(stream: PoseStream, clips: ClipOffers): Resource[] {
    const describer = this.#describer;
    const before = describer.current;
    if (stream === this.#stream) describer.extend(clips.hashes);
    else
      describer.revise({
        stream: before.stream + 1,
        rigHash: stream.rig.hash,
        clips: stream.mixEncoder && clips.hashes,
      });
    this.#carriage.core.library.exchange(this, hashesOf(before), hashesOf(describer.current));
    this.state = 'live';
    this.#stream = stream;
    this.#nextStream = undefined;
    this.clips = clips;
    return [stream.rig, ...(describer.current.clips ?? []).map((hash) => clips.find(hash)!)];
  }

  /** Keeps the avatar alive while the game gives no poses. Its clips stop too, and receivers are told so at once. */
  #idle(timeMs: number): void {
    const { mixEncoder } = this.#stream!;
    mixEncoder?.halt();
    if (this.#standStill(timeMs, mixEncoder?.runsOn)) this.#schedule.restart(timeMs);
  }

  /** Repeats the last pose if anyone needs it, and says whether it did. */
  #standStill(timeMs: number, isUrgent = false): boolean {
    if (this.#isRefreshDue) this.#stream!.encoder.requestKeyframe();
    else if (!isUrgent && !this.#heartbeat.isDue(timeMs) && !this.#describer.isRevised) return false;
    this.#queuePose(undefined, timeMs, true, false);
    return true;
  }

  #queuePose(encoded: Uint8Array | undefined, timeMs: number, still: boolean, teleported: boolean): void {
    const stream = this.#stream!;
    const describer = this.#describer;
    const packet = encoded ?? stream.encoder.encode(stream.pose);
    const [first, isNew] = [describer.current.revision === 0, describer.isRevised];
    const description = describer.take(this.#heartbeat.updatedAtMs);
    const { revision } = describer.current;
    const stampMs = this.#heartbeat.stamp(timeMs, still, this.#delivery !== 'ordered');
    const message = { wireTime: wrapTime(stampMs), still, teleports: this.#teleports, revision, packet };
    const repeat = stream.noteSent(message);
    this.#isAtRest = still && !stream.mixEncoder?.runsOn;

    if (this.#queue.length >= MAX_QUEUED) {
      this.#queue.length = 0;
      this.refresh();
    }
    if (repeat && this.#carriage.isLosing) this.#queue.push({ kind: 'pose', pose: repeat });
    if (description) this.#queue.push({ kind: 'description', description, isNew });
    this.#queue.push({ kind: 'pose', pose: message });
    if (this.#tap.isOpen) this.#record(stampMs, { first, teleported, still: this.#isAtRest }, packet);
  }

  /** Tells `pose` listeners of the pose that `packet` decodes to. With no packet, they get the game's own last pose. */
  #record(timeMs: number, flags: Pick<PoseRecord, keyof typeof RUNNING_ON>, packet?: Uint8Array): void {
    if (!this.#tap.isOpen) return;
    const { rig, encoder, pose: source } = this.#stream!;
    const { meta, parent, claim } = this.#describer.current;
    if (claim?.removed) return;
    const pose = this.#tap.borrow(rig);
    if (packet) encoder.restore(pose);
    else pose.set(source);
    const sent = { source, bytes: packet?.length ?? 0, keyframe: packet !== undefined && isKeyframe(packet) };
    const avatar = { ...this.#recordedAs, local: true, rig, meta, parent };
    this.#tap.emit({ ...avatar, ...flags, pose, timeMs: timeMs + this.#toRoomMs, sent });
  }
}
