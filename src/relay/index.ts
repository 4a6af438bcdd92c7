export { BanList } from './ban-list.js';
export * from './public.js';
export { TokenBucket } from './token-bucket.js';
