import {
  Component,
  type ReactNode,
  Suspense,
  useDeferredValue,
  useEffect,
  useLayoutEffect,
  useReducer,
  useRef,
} from 'react';
import type { Group } from 'three';
import { type Avatar, freeTree, ownSkeletons, removeLabels } from '../three/index.js';
import { type Session, useSession } from './session.js';

/** What `<RemoteAvatars>` takes. */
export interface RemoteAvatarsProps {
  /** Renders one avatar's model, again whenever its meta changes. The model may suspend. */
  readonly children: (avatar: Avatar) => ReactNode;
  /** Called when an avatar's model throws. That avatar is left out until its meta changes, and the others stay. */
  readonly onError?: (error: unknown, avatar: Avatar) => void;
}

/** Renders every other player's avatar, each in a group that posewire moves and poses. */
export function RemoteAvatars({ children, onError }: RemoteAvatarsProps): ReactNode {
  const session = useSession('<RemoteAvatars>');
  const [, refresh] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const removers = (['join', 'leave', 'change'] as const).map((name) => session?.sync.on(name, () => refresh()));
    refresh();
    return () => removers.forEach((remove) => remove?.());
  }, [session]);

  return [...(session?.sync.avatars.values() ?? [])].map((avatar) => (
    <Boundary key={avatar.id} resetKey={avatar.meta} onError={(error) => onError?.(error, avatar)}>
      <Suspense fallback={null}>
        <Slot avatar={avatar} session={session!} render={children} />
      </Suspense>
    </Boundary>
  ));
}

interface SlotProps {
  readonly avatar: Avatar;
  readonly session: Session;
  readonly render: RemoteAvatarsProps['children'];
}

function Slot({ avatar, session, render }: SlotProps): ReactNode {
  const ref = useRef<Group>(null);
  // A layout effect, so that the group is posed before it can be drawn, and let go while Suspense hides it.
  useLayoutEffect(() => {
    const group = ref.current!;
    // These helpers skip the subtrees of other avatars, and none is mounted inside this group.
    const others = { has: () => false };
    const skeletons = ownSkeletons(group, others);
    group.visible = true;
    session.groups.set(avatar, group);
    avatar.respawn();
    return () => {
      session.groups.delete(avatar);
      avatar.respawn();
      removeLabels(group, others);
      freeTree(group, others, skeletons);
    };
  }, [avatar, session]);

  // New meta may load a hat. It is rendered in the background, or Suspense would hide the whole avatar meanwhile. A new
  // model is not waited for, since its rig would mangle the old one.
  const shownMeta = useDeferredValue(avatar.meta);
  const isChanging = shownMeta !== avatar.meta && JSON.stringify(shownMeta.model) === JSON.stringify(avatar.meta.model);
  const committed = useRef<ReactNode>(null);
  const content = isChanging ? committed.current : <Content avatar={avatar} render={render} />;
  useLayoutEffect(() => void (committed.current = content));
  return <group ref={ref}>{content}</group>;
}

function Content({ avatar, render }: Omit<SlotProps, 'session'>): ReactNode {
  return render(avatar);
}

interface BoundaryProps {
  readonly resetKey: unknown;
  readonly onError: (error: unknown) => void;
  readonly children: ReactNode;
}

interface BoundaryState {
  readonly hasFailed: boolean;
  readonly resetKey?: unknown;
}

/** Keeps one avatar's failure from unmounting the scene. React offers this only to classes. */
class Boundary extends Component<BoundaryProps, BoundaryState> {
  override state: BoundaryState = { hasFailed: false };

  static getDerivedStateFromError(): BoundaryState {
    return { hasFailed: true };
  }

  static getDerivedStateFromProps({ resetKey }: BoundaryProps, state: BoundaryState): BoundaryState | null {
    return resetKey === state.resetKey ? null : { hasFailed: false, resetKey };
  }

  override componentDidCatch(error: unknown): void {
    this.props.onError(error);
  }

  override render(): ReactNode {
    return this.state.hasFailed ? null : this.props.children;
  }
}
