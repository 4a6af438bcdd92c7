import { strFromU8, strToU8 } from 'fflate';
import type { ChatHistory } from './chat.js';
import type { Settings } from './settings.js';
import type { Place } from './world.js';

/** What a player comes back with when the page reloads, as Vite makes it do whenever its server restarts. */
export interface Visit {
  readonly settings: Settings;
  readonly colour: string;
  readonly picture: Uint8Array<ArrayBuffer> | undefined;
  readonly place: Place;
  readonly chat: ChatHistory;
}

/** Session storage belongs to one tab, so a second tab is a second player. */
const KEY = `posewire room ${location.search}`;

/** This tab's last visit. There is none in a new tab, or where the browser allows no storage. */
export function loadVisit(): Partial<Visit> {
  try {
    const { picture, ...visit } = JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
    return { ...visit, picture: picture && strToU8(picture, true) };
  } catch {
    return {};
  }
}

/** Keeps the visit as it is when the page goes. */
export function saveVisitOnLeaving(read: () => Visit): void {
  addEventListener('pagehide', () => {
    const { picture, ...visit } = read();
    sessionStorage.setItem(KEY, JSON.stringify({ ...visit, picture: picture && strFromU8(picture, true) }));
  });
}
