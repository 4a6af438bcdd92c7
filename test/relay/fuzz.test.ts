import { expect, it } from 'vitest';
import { fuzz as client } from '../../bench/fuzz/hosted-room.js';
import { fuzz as bus } from '../../bench/fuzz/relay-bus.js';
import { fuzz as host } from '../../bench/fuzz/relay-host.js';
import { fuzz as sessions } from '../../bench/fuzz/session-records.js';

it.each(Object.entries({ host, client, bus, sessions }))('survives damaged traffic to the %s', (_name, fuzz) => {
  expect(() => fuzz(1, 1000)).not.toThrow();
});
