import { describe, expect, it } from 'vitest';
import { surveyCrowd } from '../../src/monitor/avatar-shares.js';
import { describeFlow } from '../../src/monitor/flow.js';
import { formatBytes, formatMs, formatShare } from '../../src/monitor/formats.js';
import { createMonitor } from '../../src/monitor/public.js';
import { TrafficRates } from '../../src/monitor/traffic-rates.js';
import { createBroadcastRoom } from '../../src/room/public.js';

const traffic = (sent = 0, received = 0) => ({ sent, received });

describe('rates', () => {
  const createStats = () =>
    ({ packets: traffic(7, 7), channels: { poses: traffic(500, 500), rigs: traffic() } }) as any;

  it('cover the last two readings of counters that change in place, and nothing before the first', () => {
    const stats = createStats();
    const rates = new TrafficRates({ stats }, 0);
    const after = (timeMs: number, bytes: number) => {
      stats.channels.poses.received += bytes;
      return rates.read({ stats }, timeMs).bytes.received;
    };
    expect([after(500, 100), after(1000, 300), after(1500, 0), after(2000, 0)]).toEqual([200, 400, 300, 0]);
  });

  it('list a channel from its first byte, and add up', () => {
    const stats = createStats();
    const rates = new TrafficRates({ stats }, 0);
    expect([...rates.read({ stats }, 0).channels]).toEqual([['poses', traffic()]]);
    Object.assign(stats, { packets: traffic(9, 17), channels: { poses: traffic(600, 500), rigs: traffic(40, 8) } });
    const { bytes, packets, channels } = rates.read({ stats }, 2000);
    expect([bytes, packets, channels.get('rigs')]).toEqual([traffic(70, 4), traffic(1, 5), traffic(20, 4)]);
  });

  it('are never negative when totals start again', () => {
    const rates = new TrafficRates({ stats: createStats() }, 0);
    const again = { packets: traffic(1, 2), channels: { poses: traffic(30, 40) } } as any;
    expect(rates.read({ stats: again }, 1000)).toMatchObject({ bytes: traffic(30, 40), packets: traffic(1, 2) });
  });
});

describe('the list of avatars', () => {
  function survey(costs: number[], before: string[] = []) {
    const avatars = costs.map((_, at) => ({ id: `a${at}`, stats: { delayMs: 10 * at } }) as any);
    return surveyCrowd(avatars, new Map(costs.map((cost, at) => [`a${at}`, cost])), 2, new Set(before));
  }
  const listed = (costs: number[], before?: string[]) => survey(costs, before).listed.map(({ avatar }) => avatar.id);

  it('holds the costliest, in the order in which they joined', () => {
    expect(listed([1, 50, 2, 90])).toEqual(['a1', 'a3']);
    expect(survey([1, 50, 2])).toMatchObject({ count: 3, bytesPerSecond: 53, delayMs: 10 });
    expect(survey([]).delayMs).toBeUndefined();
  });

  it('changes only for a clearly costlier avatar', () => {
    expect(listed([100, 101, 124], ['a0', 'a1'])).toEqual(['a0', 'a1']);
    expect(listed([100, 101, 126], ['a0', 'a1'])).toEqual(['a1', 'a2']);
  });
});

it('rounds figures without spilling into the next unit', () => {
  expect([0, 999.4, 999.5, 999_949, 999_950].map(formatBytes).join()).toBe(
    '0 B/s,999 B/s,1.0 kB/s,999.9 kB/s,1.00 MB/s',
  );
  expect([undefined, 0.44, 9.96, 62.4].map(formatMs)).toEqual(['–', '0.4 ms', '10 ms', '62 ms']);
  expect([0, 0.025, 1].map(formatShare)).toEqual(['0%', '2.5%', '100%']);
});

it.each([
  [undefined, {}, 'source must be a PoseSync, a room or a connection, got undefined'],
  [{ room: 'lobby' }, {}, 'source must be'],
  ['room', { corner: 'middle' }, 'corner must be one of'],
  ['room', { parent: '#hud' }, 'parent must be an element, got "#hud"'],
  ['room', { parent: null }, 'parent must be an element, got null'],
  ['room', { label: 'name' }, 'label must be a function'],
  ['room', {}, 'createMonitor needs a page'],
])('refuses %j with %j in words', (source: any, options: any, words) => {
  const given = source === 'room' ? createBroadcastRoom({ send() {} }) : source;
  expect(() => createMonitor(given, options)).toThrow(words);
});

it('says why poses are held back or sent as lossy, and nothing while they flow', () => {
  expect(describeFlow(undefined)).toEqual([]);
  expect(describeFlow({ up: undefined, down: undefined, lossy: 'chosen' })).toEqual([]);
  expect(describeFlow({ up: 'stall', down: 'strain', lossy: 'loss' }).map(({ sentence }) => sentence)).toEqual([
    expect.stringMatching(/^Your poses .* nothing is getting through/),
    expect.stringMatching(/^Others' poses .* too busy/),
    expect.stringMatching(/lossy.* missed/),
  ]);
});
