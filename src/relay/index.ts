export type { BanList } from './admission/ban-list.js';
export { bansOf } from './host.js';
export * from './public.js';
export { evictBanned } from './room/member.js';
export { HOST_OPTIONS } from './settings.js';
