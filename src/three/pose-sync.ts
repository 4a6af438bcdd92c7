import { checkFunction, checkNumber, Emitter, explain } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { resolveEncoderOptions } from '../codec/index.js';
import {
  type BroadcastRoom,
  createBroadcastRoom,
  type RemoteAvatar,
  ROOM_LIMITS,
  type Room,
  type RoomError,
} from '../room/index.js';
import type { Avatar, PoseSync, PoseSyncEvents, PoseSyncOptions } from './api.js';
import { createLocalHandle } from './handles.js';
import { createInbox } from './inbox.js';
import { checkMask, checkObject } from './node-tree.js';
import { PublishedObject, type Sender } from './published-object.js';
import type { Report } from './report.js';
import { type Screen, ShownAvatar } from './shown-avatar.js';
import { Stage } from './stage.js';
import { StampClock } from './stamp-clock.js';

/** When the game has not captured for this long, the room is kept going without it. */
const IDLE_MS = 250;
const KEEP_ALIVE_MS = 1000;

/** Sends the objects that this player publishes, and shows those of every other player. */
export function createPoseSync(options: PoseSyncOptions): PoseSync {
  const { rate, codec, maxError, keyframeInterval, grid } = checkOptions(options);
  const clock = forwardOnly(options.clock ?? (() => performance.now()));
  let delayMs = checkDelay(options.delayMs);
  const own = options.room ? undefined : createBroadcastRoom({ ...options, send: options.send! });
  const room: Room & Partial<BroadcastRoom> = options.room ?? own!;

  const emitter = new Emitter<PoseSyncEvents>((error, name) => {
    if (name === 'error') console.warn(error);
    else report('listener-threw', `a ${name} listener threw: ${explain(error)}`, error);
  });
  const raise = (error: RoomError): void => (emitter.has('error') ? emitter.emit('error', error) : console.warn(error));
  const report: Report = (code, message, cause) =>
    raise(Object.assign(new Error(`posewire: ${message}`, { cause }), { code }));

  const stage = new Stage(options.origin);
  const shown = new Map<string, ShownAvatar>();
  const avatars = new Map<string, Avatar>();
  const frame = { nowMs: clock(), count: 0 };
  const screen: Screen = {
    options,
    stage,
    report,
    frame,
    onSpawn: (avatar, object) => emitter.emit('spawn', avatar, object),
  };
  let capturedMs = -Infinity;
  let isDisposed = false;
  let hasNewcomer = false;
  const sender: Sender = { room, stage, report, clock, published: new Set(), stamps: new StampClock() };

  /** Events wait until the frame is posed, so that a listener finds the muzzle where the shot came from. */
  const dueEvents: PoseSyncEvents['event'][] = [];
  const fireEvents = (): void => {
    if (dueEvents.length > 0) for (const event of dueEvents.splice(0)) emitter.emit('event', ...event);
  };
  const join = (remote: RemoteAvatar): void => {
    const avatar = new ShownAvatar(remote, screen);
    if (delayMs !== undefined) avatar.setDelay(delayMs);
    shown.set(avatar.id, avatar);
    avatars.set(avatar.id, avatar.handle);
    stage.actors.set(avatar.id, avatar);
    hasNewcomer = true;
    emitter.emit('join', avatar.handle);
  };
  const leave = ({ id }: { id: string }): void => {
    fireEvents();
    const avatar = shown.get(id);
    if (!avatar) return;
    shown.delete(id);
    avatars.delete(id);
    stage.actors.delete(id);
    emitter.emit('leave', avatar.handle);
    avatar.leave();
  };
  const subscriptions = [
    room.on('join', join),
    room.on('leave', leave),
    room.on('error', raise),
    room.on('event', ({ id }, name, data) => avatars.has(id) && dueEvents.push([avatars.get(id)!, name, data])),
    room.on('change', ({ id }, what) => {
      const avatar = shown.get(id);
      if (!avatar) return;
      emitter.emit('change', avatar.handle, what);
      avatar.noteChange();
    }),
  ];
  room.avatars.forEach((remote) => join(remote));

  const keepAlive = (): void => {
    if (clock() - capturedMs > IDLE_MS) room.update(clock());
  };
  // A hidden tab gets no animation frames, but its timers still run. A game with its own clock keeps its own time.
  const timer = options.clock ? undefined : setInterval(keepAlive, KEEP_ALIVE_MS);
  (timer as { unref?: () => void } | undefined)?.unref?.();

  const poseAll = (): void => {
    hasNewcomer = false;
    for (const avatar of shown.values()) avatar.show();
    fireEvents();
  };
  const show = (updateRoom: () => void): void => {
    frame.nowMs = clock();
    frame.count++;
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
    sender.stamps.observe(poseTimeMs ?? capturedMs, capturedMs);
    for (const published of sender.published) published.capture(poseTimeMs ?? capturedMs);
    room.update(capturedMs);
  };

  const sync: PoseSync = {
    room,
    avatars,
    on: emitter.on,
    receive: createInbox((bytes, from) => isDisposed || room.receive?.(bytes, clock(), from), report),
    disconnect: (from) => own?.disconnect(from),
    publish(object, given = {}) {
      if (isDisposed) throw new Error('publish was called after dispose');
      const defined = Object.entries(given).filter(([, value]) => value !== undefined);
      const defaults = { rate, codec, maxError, keyframeInterval, grid };
      return createLocalHandle(new PublishedObject(object, { ...defaults, ...Object.fromEntries(defined) }, sender));
    },
    anchor(id, object) {
      stage.anchors.set(checkText('id', id, ROOM_LIMITS.parentBytes), checkObject('object', object));
      return () => void (stage.anchors.get(id) === object && stage.anchors.delete(id));
    },
    setDelay(next) {
      delayMs = checkDelay(next);
      for (const avatar of avatars.values()) avatar.setDelay(delayMs);
    },
    update: () => show(capture),
    apply: () => show(() => isDisposed || keepAlive()),
    capture,
    dispose() {
      if (isDisposed) return;
      isDisposed = true;
      clearInterval(timer);
      for (const published of sender.published) published.unpublish();
      if (own) own.close();
      else room.update(clock());
      for (const unsubscribe of subscriptions) unsubscribe();
      avatars.forEach(leave);
      stage.anchors.clear();
      emitter.clear();
    },
  };
  // Tagged for the same reason as a handle is.
  return Object.defineProperty(sync, Symbol.toStringTag, { value: 'PoseSync' });
}

/** `Date.now` and a level's timer can be set back, and every wait in the room would then last that much longer. */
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
  if (options.origin) checkObject('origin', options.origin);
  checkMask(options.mask);
  resolveEncoderOptions(options);
  if (options.rate !== undefined) checkNumber('rate', options.rate, 1, ROOM_LIMITS.rate);
  return options;
}
