import { checkFunction, checkInteger, checkNumber, checkOptionNames, type OptionNames } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { MAX_PLAYERS } from '../hosted/index.js';
import { createCatalogue } from '../schema/index.js';
import type { HostOptions } from './api.js';
import { type RelayLimits, resolveLimits } from './limits.js';

/** A misspelt `admit` would let everybody in, so no other name is taken. */
export const HOST_OPTIONS: OptionNames<HostOptions> = {
  rate: true,
  capacity: true,
  bytesPerSecond: true,
  fullRateMetres: true,
  messages: true,
  entities: true,
  limits: true,
  bus: true,
  node: true,
  admit: true,
  priority: true,
  relevance: true,
  filterChat: true,
  allowTell: true,
  allowRename: true,
  allowClaim: true,
  filterViewpoint: true,
};

/** Returns `capacity` if a room can have it, and throws otherwise. */
export const checkCapacity = (capacity: number): number => checkInteger('capacity', capacity, 0, MAX_PLAYERS);

type Defaulted = 'rate' | 'capacity' | 'bytesPerSecond' | 'fullRateMetres' | 'messages' | 'node';

/** A host's options, checked, with the defaults filled in. */
export type Settings = HostOptions & Required<Pick<HostOptions, Defaulted>> & { readonly limits: RelayLimits };

/** Throws on an option that is unknown or out of range. */
export function resolveSettings(options: HostOptions): Settings {
  checkOptionNames('createHost', options, HOST_OPTIONS);
  const { rate = 30, capacity = 100, bytesPerSecond = 2 ** 18, fullRateMetres = 25, messages = [] } = options;
  const { entities, bus, admit, priority, relevance, filterChat, allowTell, allowRename, allowClaim, filterViewpoint } =
    options;
  const hooks = { admit, priority, relevance, filterChat, allowTell, allowRename, allowClaim, filterViewpoint };
  const settings = {
    ...hooks,
    entities,
    bus,
    messages,
    rate: checkInteger('rate', rate, 1, 128),
    capacity: checkCapacity(capacity),
    bytesPerSecond: checkNumber('bytesPerSecond', bytesPerSecond, 256, 2 ** 30),
    fullRateMetres: checkNumber('fullRateMetres', fullRateMetres, 0.01, Infinity),
    node: checkText('node', options.node ?? randomName(), 64, 1),
    limits: resolveLimits(options.limits),
  };
  createCatalogue(messages, 'messages');
  if (entities) createCatalogue(entities, 'entities');
  for (const [name, hook] of Object.entries(hooks)) if (hook !== undefined) checkFunction(name, hook);
  if (bus === undefined) return settings;
  checkFunction('bus.publish', bus?.publish);
  checkFunction('bus.subscribe', bus.subscribe);
  return settings;
}

function randomName(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (word) => word.toString(36)).join('');
}
