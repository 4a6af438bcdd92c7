export { resolveConditions } from './conditions.js';
export * from './public.js';
