import { expect, it } from 'vitest';
import { decodeLags, decodeRecord } from '../../src/hosted/index.js';
import { LagReports } from '../../src/relay/room/lag-reports.js';

const read = (records: Uint8Array[]) => records.splice(0).map((record) => decodeLags(decodeRecord(record) as any));

function createMember(id: string, level = 2): any {
  const records: Uint8Array[] = [];
  return { id, level, records, lanes: { sendRecord: (record: Uint8Array) => records.push(record) } };
}

it("when every player's lag changes at once, each hears of it in a few records, and not in one a player", () => {
  const crowd = Array.from({ length: 600 }, (_, index) => createMember(`p${index}`, index === 1 ? 1 : 2));
  const toNodes: Uint8Array[] = [];
  const reports = new LagReports(new Map(crowd.map((each) => [each.id, each])), (record) => toNodes.push(record));
  const lags = crowd.map(({ id }, index) => [id, 100 + index]);
  crowd.forEach((member, index) => reports.note(member, 100 + index));
  reports.update(0);
  expect(crowd[0].records).toHaveLength(3);
  expect(read(crowd[0].records).flat()).toEqual(lags);
  expect(read(toNodes).flat()).toEqual(lags);
  expect(crowd[1].records).toEqual([]);

  reports.note(crowd[2], 104);
  reports.note(crowd[3], 300);
  reports.note(createMember('gone'), 300);
  reports.update(499);
  expect(crowd[0].records).toEqual([]);
  reports.update(500);
  expect(read(crowd[0].records)).toEqual([[['p3', 300]]]);
  expect(read(toNodes).flat()).toHaveLength(2);

  const newcomer = createMember('new');
  reports.greet(newcomer);
  expect(read(newcomer.records).flat()).toEqual(lags.with(3, ['p3', 300]));
});

it('a list of lags that is cut short is malformed', () => {
  expect(decodeLags({ kind: 'lags', lags: Uint8Array.of(1, 97) })).toBe('malformed');
});
