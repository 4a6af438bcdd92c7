import { useFrame } from '@react-three/fiber';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { Object3D } from 'three';
import type { Prop, PublishOptions } from '../three/index.js';
import { useSession } from './session.js';
import { type Target, useTarget } from './use-target.js';

/**
 * Shares an object, or the one in a ref, as the prop `id` while the component is mounted. Returns the prop, or
 * undefined until there is one and once it is removed. The component renders again when the prop's owner, lock or meta
 * changes. The options are read when the prop is named.
 */
export function useProp(id: string, target: Target, options: PublishOptions = {}): Prop | undefined {
  const session = useSession('useProp');
  const [object, setObject] = useState<Object3D | null>();
  const [{ prop }, setSeen] = useState<Seen>({});
  const readTarget = useTarget(session, target, prop?.object);
  useEffect(() => setObject(readTarget()));
  const latest = useRef(options);
  useLayoutEffect(() => void (latest.current = options));

  // This player's own `lock` and `setMeta` fire no event, so the prop is also looked at in every frame.
  const look = useRef<() => void>(undefined);
  useFrame(() => look.current?.());
  useEffect(() => {
    // After a render that changes both the id and the object, the state has yet to catch up.
    if (!session || session.isClosed || !object || object !== readTarget()) return undefined;
    const { sync } = session;
    const named = sync.prop(id, object, latest.current);
    let last: Seen = {};
    const compare = (): void => {
      const { mine, owner, locked, meta } = named;
      const now: Seen = sync.props.get(id) === named ? { prop: named, mine, owner, locked, meta } : {};
      if (WATCHED.some((key) => now[key] !== last[key])) setSeen((last = now));
    };
    look.current = compare;
    const removers = (['owner', 'propChange', 'propRemove'] as const).map((name) => sync.on(name, compare));
    compare();
    session.updateLast();
    return () => {
      for (const remove of removers) remove();
      look.current = undefined;
      named.forget();
      setSeen({});
    };
  }, [session, id, object]);
  return prop;
}

/** A prop is one mutable object, so React is given a copy of what a render may read from it. */
type Seen = Partial<Pick<Prop, 'mine' | 'owner' | 'locked' | 'meta'> & { prop: Prop }>;
const WATCHED = ['prop', 'mine', 'owner', 'locked', 'meta'] as const;
