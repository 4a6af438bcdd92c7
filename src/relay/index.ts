export * from './public.js';
export { TokenBucket } from './token-bucket.js';
