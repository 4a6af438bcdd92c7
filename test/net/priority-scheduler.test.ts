import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PriorityScheduler } from '../../src/net/index.js';

const item = (priority: number, bytes = 1) => ({ priority, bytes, urgency: 0, served: 0 });
type Item = ReturnType<typeof item>;

function runRounds(items: Item[], budgetBytes: number, rounds: number) {
  const scheduler = new PriorityScheduler<Item>();
  for (let round = 0; round < rounds; round++) {
    for (const one of items) scheduler.offer(one, one.priority, one.bytes);
    scheduler.spend(budgetBytes, (one, leftBytes) => {
      if (one.bytes > leftBytes) return -1;
      one.served++;
      return one.bytes;
    });
  }
  return items.map(({ served }) => served);
}

test('serves the most urgent first, until the budget is spent, and returns the debt', () => {
  const scheduler = new PriorityScheduler<Item>();
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 99 }), { minLength: 5, maxLength: 300 }), (priorities) => {
      for (const priority of priorities) scheduler.offer(item(priority), priority);
      const served: number[] = [];
      expect(scheduler.spend(45, ({ priority }) => served.push(priority) && 10)).toBe(-5);
      expect(served).toEqual(priorities.toSorted((a, b) => b - a).slice(0, 5));
    }),
  );
});

test('shares a tight budget about in proportion to priority', () => {
  const served = runRounds([...Array.from({ length: 50 }, () => item(1)), item(4)], 2, 3000);
  expect(served[50] / served[0]).toBeGreaterThan(3.5);
  expect(served[50] / served[0]).toBeLessThan(4.5);
});

test('starves neither the least important nor the largest', () => {
  const served = runRounds([item(1, 50), item(1, 50), item(0), item(NaN), item(0.1, 100)], 100, 3000);
  expect(Math.min(...served)).toBeGreaterThan(0);
});

test('serves everything when it all fits', () => {
  expect(runRounds([item(1, 50), item(9, 50)], 100, 10)).toEqual([10, 10]);
});

test('starts a clean round after serve has thrown', () => {
  const scheduler = new PriorityScheduler<Item>();
  scheduler.offer(item(1), 1);
  expect(() => scheduler.spend(1, () => JSON.parse('{'))).toThrow(SyntaxError);
  expect(scheduler.spend(5, () => 1)).toBe(5);
});
