export { type Authority, type AuthorityEvents, type AuthorityOptions, createAuthority } from './authority.js';
export type { EntityView } from './entity-track.js';
export { defineEntity, type EntityType, type EntityTypeOptions, type ExtendableEntityType } from './entity-type.js';
export { createReplica, type Replica, type ReplicaEvents, type ReplicaOptions, type ReplicaStats } from './replica.js';
export type { Timeline } from './replica-playhead.js';
export type { Client, ClientOptions } from './snapshot-feed.js';
export type { Entity } from './world.js';
