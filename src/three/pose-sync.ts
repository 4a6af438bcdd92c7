import { checkFunction, checkNumber, codedError, Emitter, explain, tagged } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { resolveEncoderOptions } from '../codec/index.js';
import {
  type BroadcastRoom,
  createBroadcastRoom,
  type HostedRoom,
  type RemoteAvatar,
  ROOM_LIMITS,
  type Room,
  type RoomError,
} from '../room/index.js';
import type { PoseSync, PoseSyncEvents, PoseSyncOptions, PublishOptions } from './api.js';
import { createLocalHandle } from './handles.js';
import { createInbox } from './inbox.js';
import { PropSet } from './props/prop-set.js';
import type { Report } from './report.js';
import { PublishedObject, type Sender } from './send/published-object.js';
import { StampClock } from './send/stamp-clock.js';
import { AvatarSet } from './show/avatar-set.js';
import type { Screen } from './show/screen.js';
import { View } from './show/view.js';
import { RoomSpace } from './space/room-space.js';
import { Stage } from './space/stage.js';
import { checkMask, checkObject } from './tree/node-tree.js';

/** When the game has not captured for this long, the room is kept going without it. */
const IDLE_MS = 250;
const KEEP_ALIVE_MS = 1000;

/** Sends the objects that this player publishes, and shows those of every other player. */
export function createPoseSync(options: PoseSyncOptions): PoseSync {
  const { rate, codec, maxError, keyframeInterval, grid } = checkOptions(options);
  const clock = forwardOnly(options.clock ?? (() => performance.now()));
  const delayMs = checkDelay(options.delayMs);
  const own = options.room ? undefined : createBroadcastRoom({ ...options, send: options.send! });
  const room: Room & Partial<BroadcastRoom> & Partial<Pick<HostedRoom, 'setViewpoint' | 'setFocus'>> =
    options.room ?? own!;

  const emitter = new Emitter<PoseSyncEvents>((error, name) => {
    if (name === 'error') console.warn(error);
    else report('listener-threw', `a ${name} listener threw: ${explain(error)}`, error);
  });
  const raise = (error: RoomError): void => (emitter.has('error') ? emitter.emit('error', error) : console.warn(error));
  const report: Report = (code, message, cause) => raise(codedError(code, `posewire: ${message}`, cause));

  const space = new RoomSpace(options.origin && checkObject('origin', options.origin), options.metresPerUnit ?? 1);
  const stage = new Stage(space);
  const view = new View(space, (position) => room.setViewpoint?.(position));
  view.setCamera(options.camera);
  const frame = { nowMs: clock(), count: 0 };
  const screen: Screen = {
    options,
    stage,
    view,
    report,
    frame,
    onSpawn: (avatar, object) => emitter.emit('spawn', avatar, object),
  };
  let capturedMs = -Infinity;
  let isDisposed = false;
  let hasNewcomer = false;
  const stamps = new StampClock();
  const sender: Sender = { room, stage, report, clock, published: new Set(), stamps };
  const props = new PropSet(room, sender, screen, emitter);
  const avatars = new AvatarSet(screen, emitter);
  const setDelay = (checkedMs: number | undefined): void => {
    avatars.setDelay(checkedMs);
    props.setDelay(checkedMs);
  };
  setDelay(delayMs);

  const join = (remote: RemoteAvatar): void => {
    hasNewcomer = true;
    avatars.onJoin(remote);
  };
  const subscriptions = [
    room.on('join', join),
    room.on('leave', ({ id }) => avatars.onLeave(id)),
    room.on('error', raise),
    room.on('event', ({ id }, name, data) => avatars.onEvent(id, name, data)),
    room.on('change', ({ id }, what) => avatars.onChange(id, what)),
  ];
  room.avatars.forEach((remote) => join(remote));

  const keepAlive = (): void => {
    if (clock() - capturedMs <= IDLE_MS) return;
    stamps.pause(clock());
    room.update(clock());
  };
  // A hidden tab gets no animation frames, but its timers still run. A game with its own clock keeps its own time.
  const timer = options.clock ? undefined : setInterval(keepAlive, KEEP_ALIVE_MS);
  (timer as { unref?: () => void } | undefined)?.unref?.();

  const poseAll = (): void => {
    hasNewcomer = false;
    avatars.show();
    props.show();
    avatars.fireEvents();
  };
  const show = (updateRoom: () => void): void => {
    frame.nowMs = clock();
    frame.count++;
    space.update();
    if (!isDisposed) view.update();
    poseAll();
    updateRoom();
    // A replay's avatars join in its update, and would be missing from the frame after a seek.
    if (hasNewcomer) poseAll();
  };
  const capture = (poseTimeMs?: number): void => {
    if (poseTimeMs !== undefined)
      checkNumber('poseTimeMs', poseTimeMs, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    if (isDisposed) return;
    capturedMs = clock();
    props.noteCapture();
    send(poseTimeMs, capturedMs);
  };
  const send = (stampMs: number | undefined, nowMs: number): void => {
    const hasRestarted = stamps.observe(stampMs, nowMs);
    space.update();
    for (const published of sender.published) {
      if (hasRestarted) published.noteRestart();
      published.capture();
    }
    room.update(nowMs);
  };
  const apply = (): void => {
    // A game that captures after each step stops capturing when it is paused, and other players would see its motion
    // run on. So its last pose is sent again. The pause is judged by the time of the last frame, because this frame's
    // step may be yet to come.
    const hasJustPaused = stamps.isOverdue(frame.nowMs) && clock() - capturedMs <= IDLE_MS;
    show(() => isDisposed || (hasJustPaused ? send(stamps.stampMs, frame.nowMs) : keepAlive()));
  };

  const withDefaults = (method: string, given: PublishOptions = {}): PublishOptions => {
    if (isDisposed) throw new Error(`${method} was called after dispose`);
    const defined = Object.entries(given).filter(([, value]) => value !== undefined);
    return { rate, codec, maxError, keyframeInterval, grid, ...Object.fromEntries(defined) };
  };

  const sync: PoseSync = {
    room,
    avatars: avatars.handles,
    props: props.handles,
    on: emitter.on,
    receive: createInbox((bytes, from) => isDisposed || room.receive?.(bytes, clock(), from), report),
    disconnect: (from) => own?.disconnect(from),
    publish: (object, given) => createLocalHandle(new PublishedObject(object, withDefaults('publish', given), sender)),
    prop: (id, object, given) => props.add(id, object, withDefaults('prop', given)),
    anchor(id, given) {
      const object = checkObject('object', given);
      stage.anchors.set(checkText('id', id, ROOM_LIMITS.parentBytes), object);
      return () => void (stage.anchors.get(id) === object && stage.anchors.delete(id));
    },
    setDelay: (next) => setDelay(checkDelay(next)),
    setCamera: (camera) => view.setCamera(camera),
    setFocus: (focus) => room.setFocus?.(focus.map((each) => (typeof each === 'string' ? each : each?.id))),
    update: () => show(capture),
    apply,
    capture,
    dispose() {
      if (isDisposed) return;
      isDisposed = true;
      clearInterval(timer);
      for (const published of sender.published) published.unpublish();
      props.dispose();
      view.setCamera(undefined);
      if (own) own.close();
      else room.update(clock());
      for (const unsubscribe of subscriptions) unsubscribe();
      avatars.dispose();
      stage.anchors.clear();
      emitter.clear();
    },
  };
  // The tag keeps Vue from wrapping it in a Proxy, as handles.ts explains.
  return tagged('PoseSync', sync);
}

/**
 * Makes a clock that never goes back. `Date.now` and a level's timer can be set back, and every wait in the room would
 * then last that much longer.
 */
function forwardOnly(clock: () => number): () => number {
  let lastMs = -Infinity;
  let lostMs = 0;
  return () => {
    const nowMs = clock();
    if (nowMs < lastMs) lostMs += lastMs - nowMs;
    lastMs = nowMs;
    return nowMs + lostMs;
  };
}

function checkDelay(delayMs: number | undefined): number | undefined {
  return delayMs === undefined ? undefined : checkNumber('delayMs', delayMs, 0, ROOM_LIMITS.delayMs);
}

function checkOptions(options: PoseSyncOptions): PoseSyncOptions {
  if (Boolean(options?.send) === Boolean(options?.room)) {
    throw new TypeError('createPoseSync takes { spawn } and one of send and room');
  }
  if (options.room) checkFunction('room.publish', options.room.publish);
  checkFunction('spawn', options.spawn);
  for (const name of ['despawn', 'clock'] as const) if (options[name] !== undefined) checkFunction(name, options[name]);
  if (options.metresPerUnit !== undefined) checkNumber('metresPerUnit', options.metresPerUnit, 1e-6, 1e6);
  checkMask(options.mask);
  resolveEncoderOptions(options);
  if (options.rate !== undefined) checkNumber('rate', options.rate, 1, ROOM_LIMITS.rate);
  return options;
}
