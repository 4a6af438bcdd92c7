export { BanList } from './ban-list.js';
export { HOST_OPTIONS } from './host-context.js';
export * from './public.js';
