import type { Counters } from './counters.js';
import type { EventLoop } from './event-loop.js';
import type { Faults } from './faults.js';
import type { Settings } from './settings.js';

/** The four things that one host's parts have in common. None of them knows of any part. */
export interface Services {
  readonly settings: Settings;
  readonly counters: Counters;
  readonly faults: Faults;
  readonly loop: EventLoop;
}
