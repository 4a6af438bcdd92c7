export { CALL_TIMEOUT_MS } from './calls.js';
export { linkLoadOf, sendEncoded, sendKept } from './endpoint.js';
export type { CopyingLink } from './link.js';
export { STREAM } from './link-estimate.js';
export { Joiner, type JoinResult, splitPayload } from './parts.js';
export { PriorityScheduler, type Scheduled } from './priority-scheduler.js';
export * from './public.js';
export { LANE_SHARE, SendBudget } from './send-budget.js';
export { checkMessageSize, MAX_TRANSFER_BYTES } from './settings.js';
