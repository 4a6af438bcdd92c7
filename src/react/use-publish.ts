import { useEffect, useRef, useState } from 'react';
import type { LocalAvatar, PublishOptions } from '../three/index.js';
import { useSession } from './session.js';
import { type Target, useTarget } from './use-target.js';

/**
 * Publishes an object, or the one in a ref, while the component is mounted. `meta` and `mixer` may change from render
 * to render; the other options are read once. Returns the handle for `teleport` and `emit`, once there is one.
 */
export function usePublish(target: Target, options: PublishOptions = {}): LocalAvatar | undefined {
  const session = useSession('usePublish');
  const [handle, setHandle] = useState<LocalAvatar>();
  const published = useRef<{ me: LocalAvatar; meta: string }>(undefined);

  useEffect(
    () => () => {
      published.current?.me.unpublish();
      published.current = undefined;
    },
    [session],
  );

  const readTarget = useTarget(session, target, handle?.object);
  useEffect(() => {
    const object = readTarget();
    const meta = JSON.stringify(options.meta ?? {});
    const { current } = published;
    if (!session || session.isClosed || !object) {
      current?.me.unpublish();
      published.current = undefined;
    } else if (current) {
      current.me.setObject(object, { mixer: options.mixer });
      if (meta !== current.meta) current.me.setMeta(options.meta ?? {});
      current.meta = meta;
    } else {
      published.current = { me: session.sync.publish(object, options), meta };
      session.updateLast();
    }
    setHandle(published.current?.me);
  });
  return handle;
}
