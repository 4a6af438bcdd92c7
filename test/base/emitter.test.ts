import { expect, it } from 'vitest';
import { Emitter } from '../../src/base/index.js';

it('calls each listener once, though one unsubscribes and another throws', () => {
  const log: unknown[] = [];
  const emitter = new Emitter<{ tick: [number] }>((error) => log.push(error));
  const stop = emitter.on('tick', () => stop());
  emitter.on('tick', (count) => {
    if (count === 1) throw 'oops';
  });
  emitter.on('tick', (count) => log.push(count));
  emitter.emit('tick', 1);
  emitter.emit('tick', 2);
  emitter.clear();
  emitter.emit('tick', 3);
  expect(log).toEqual(['oops', 1, 2]);
});
