import { checkChoice, checkFunction, describe } from '../base/index.js';
import type { RemoteAvatar } from '../room/index.js';
import { Panel } from './panel.js';
import { findWatched, type MonitorSource, nameOf } from './source.js';
import { STYLE } from './style.js';

/** Where a monitor goes, and how it starts. */
export interface MonitorOptions {
  /** The corner of the window that it floats in. `top-right` by default, unless there is a `parent`. */
  readonly corner?: 'top-left' | 'top-right' | 'bottom-left' | 'bottom-right';
  /** The element to add it to, in place of the body. Without a `corner`, it is a block as wide as this. */
  readonly parent?: Element;
  /** Whether it starts folded to a single line. False by default. */
  readonly collapsed?: boolean;
  /** An avatar's name in the list. By default its `meta.name`, or else its player's name, or else its id. */
  label?(avatar: RemoteAvatar): string;
}

/** A network monitor on the page. */
export interface Monitor {
  /** Its one element, to move elsewhere or to set `hidden` on. */
  readonly element: HTMLElement;
  /** Whether it is folded to a single line. */
  collapsed: boolean;
  /** Removes it, and stops its timer. What it watched goes on as before. */
  dispose(): void;
}

const CORNERS = ['top-left', 'top-right', 'bottom-left', 'bottom-right'] as const;
const READ_EVERY_MS = 500;

/** Adds a network monitor to the page. It keeps itself up to date until it is disposed of. */
export function createMonitor(source: MonitorSource, options: MonitorOptions = {}): Monitor {
  const watched = findWatched(source);
  const { parent, collapsed = false, corner = parent ? undefined : 'top-right' } = options;
  const label = checkFunction('label', options.label ?? ((avatar: RemoteAvatar) => nameOf(avatar, watched)));
  if (corner !== undefined) checkChoice('corner', corner, CORNERS);
  if (parent !== undefined && typeof parent?.append !== 'function') {
    throw new TypeError(`parent must be an element, got ${describe(parent)}`);
  }
  if (typeof document === 'undefined') throw new Error('createMonitor needs a page; elsewhere, read room.stats');

  const panel = new Panel(watched, label, performance.now());
  panel.element.open = !collapsed;
  panel.draw();
  const element = isolate(panel.element);
  if (corner) element.dataset.corner = corner;
  (parent ?? document.body ?? document.documentElement).append(element);

  const timer = setInterval(() => {
    panel.measure(performance.now());
    if (!document.hidden && !element.hidden) panel.draw();
  }, READ_EVERY_MS);

  return {
    element,
    get collapsed() {
      return !panel.element.open;
    },
    set collapsed(value) {
      panel.element.open = !value;
    },
    dispose() {
      clearInterval(timer);
      element.remove();
    },
  };
}

/** Wraps `content` so that the page's styles stay out, and its own keys and clicks stay in. */
function isolate(content: HTMLElement): HTMLElement {
  const host = document.createElement('posewire-monitor');
  const shadow = host.attachShadow({ mode: 'open' });
  // Unlike a style element, a constructed sheet passes a strict content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(content);

  // A click must not take the focus, or the game's jump key would then fold the monitor.
  content.addEventListener('mousedown', (event) => event.preventDefault());
  for (const type of ['pointerdown', 'mousedown', 'click']) {
    content.addEventListener(type, (event) => event.stopPropagation());
  }
  // Games cancel these keys at the window. Releases still reach them, so that no key sticks.
  content.addEventListener('keydown', (event) => {
    if (event.key === ' ' || event.key === 'Enter') event.stopPropagation();
  });
  return host;
}
