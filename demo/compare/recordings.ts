// The mannequin's motion, which is also the stock motion for a visitor's model that has none.
import { loadMotion, type Motion } from 'posewire/motion';
import climb from '../../fixtures/climb.pose?url';
import fingers from '../../fixtures/fingers.pose?url';
import idle from '../../fixtures/idle.pose?url';
import jump from '../../fixtures/jump.pose?url';
import leaps from '../../fixtures/120fps/leaps.pose?url';
import roll from '../../fixtures/roll.pose?url';
import run from '../../fixtures/run.pose?url';
import walk from '../../fixtures/walk.pose?url';

/** One of the fixtures, which is fetched when it is wanted. */
export interface Recording {
  readonly title: string;
  load(): Promise<Motion>;
}

const URLS = {
  'Leaps (capture, 120 Hz)': leaps,
  'Climb and swing (capture)': climb,
  'All fingers (the hard case)': fingers,
  Idle: idle,
  Walk: walk,
  Run: run,
  Jump: jump,
  'Dive roll': roll,
};

export const RECORDINGS: readonly Recording[] = Object.entries(URLS).map(([title, url]) => ({
  title,
  async load() {
    const response = await fetch(url).catch(() => undefined);
    if (response?.ok) return loadMotion(await response.arrayBuffer(), title);
    throw new Error(
      `${title} did not load: the server ${response ? `answered ${response.status}` : 'cannot be reached'}`,
    );
  },
}));
