// What the game's two ends agree on.
import { defineMessage, field } from 'posewire/schema';
import { defineEntity } from 'posewire/state';

/** The pitch is a circle around the origin, with a goal at each end of the z axis. Lengths are in metres. */
export const PITCH = {
  radius: 8,
  roamingRadius: 16,
  goalHalfWidth: 2.2,
  ballRadius: 0.45,
  playerRadius: 0.35,
} as const;
export const MAX_BOTS = 100;

export const Ball = defineEntity('ball', { position: field.vector3(field.float(-16, 16, 0.002)) });
export const Match = defineEntity('match', {
  /** Goals at the far end, where z is negative, and at the near one. */
  blue: field.integer(0, 99),
  amber: field.integer(0, 99),
  bots: field.integer(0, MAX_BOTS),
});
export const AddBots = defineMessage('addBots', { count: field.integer(-MAX_BOTS, MAX_BOTS) });

/** Options for the host and for each client alike. */
export const DECLARATIONS = { messages: [AddBots], entities: [Ball, Match] };
