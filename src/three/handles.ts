// What a game holds in place of our own objects. Games keep these in reactive state, which wraps them in a Proxy, and
// through a Proxy a class cannot reach its private fields. So a handle never uses `this`. Its tag also makes Vue leave
// it unwrapped, so that it stays equal to itself and gives out three's objects bare.

import { tagged } from '../base/index.js';
import type { Avatar, LocalAvatar, Prop } from './api.js';

/** A handle with the named members of `source`. Methods are bound to it, and the rest is read from it when asked. */
function createHandle<Source, Name extends keyof Source>(
  tag: string,
  source: Source,
  names: readonly Name[],
): Pick<Source, Name> {
  const handle = tagged(tag, {});
  for (const name of names) {
    const isMethod = typeof Object.getOwnPropertyDescriptor(Object.getPrototypeOf(source), name)?.value === 'function';
    const access = isMethod
      ? { value: (source[name] as () => unknown).bind(source), writable: true }
      : { get: () => source[name] };
    Object.defineProperty(handle, name, { ...access, configurable: true, enumerable: !isMethod });
  }
  return handle as Pick<Source, Name>;
}

export const createAvatarHandle = (source: Avatar): Avatar =>
  createHandle('Avatar', source, [
    'id',
    'peer',
    'meta',
    'object',
    'stats',
    'timeMs',
    'unmatched',
    'culled',
    'setCulling',
    'setDelay',
    'setMask',
    'respawn',
  ]);

export const createLocalHandle = (source: LocalAvatar): LocalAvatar =>
  createHandle('LocalAvatar', source, [
    'id',
    'object',
    'rig',
    'teleport',
    'setMeta',
    'emit',
    'setParent',
    'setObject',
    'unpublish',
  ]);

/** A prop's `id` is its name, and `forget` is what `unpublish` is to an avatar. */
export function createPropHandle(id: string, source: Omit<Prop, 'id' | 'forget'> & { unpublish(): void }): Prop {
  const handle = createHandle('Prop', source, [
    'object',
    'mine',
    'owner',
    'locked',
    'meta',
    'timeMs',
    'velocity',
    'angularVelocity',
    'claim',
    'lock',
    'unlock',
    'setMeta',
    'emit',
    'teleport',
    'setParent',
    'remove',
  ]);
  return Object.assign(handle, { id, forget: () => source.unpublish() });
}
