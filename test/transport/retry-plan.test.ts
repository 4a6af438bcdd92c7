import { expect, test } from 'vitest';
import { RetryPlan } from '../../src/transport/retry-plan.js';

test('a relay that may hold the session is tried once more, and then the next', () => {
  const plan = new RetryPlan(3);
  const targetAfter = (lastedMs: number, mayResume: boolean) => (plan.next(lastedMs, mayResume), plan.target);
  expect([targetAfter(60_000, true), targetAfter(-Infinity, true), targetAfter(60_000, false)]).toEqual([0, 1, 2]);
});
