export { BanList } from './ban-list.js';
export { HOST_OPTIONS } from './host-context.js';
export { evictBanned } from './member.js';
export * from './public.js';
