import { expect, it } from 'vitest';
import { Library, Receiver, Requests } from '../../src/avatar/index.js';
import { encodeDescription } from '../../src/avatar/messages.js';
import { rig } from '../support/hosted-world.js';

it('a claim that ends the only other user of its rig still starts with that rig', () => {
  const library = new Library({ clipBytes: 0 });
  const formerHolder = { id: 'former' };
  library.retain(rig.hash, formerHolder);
  library.supply(rig);
  const started: unknown[] = [];
  const sink = { job: 'relay', describe() {}, start: (given: unknown) => started.push(given) };
  const policy: any = { admit: () => (library.release(rig.hash, formerHolder), sink), fetch() {} };
  const receiver = new Receiver({ library, refuse() {} }, policy, new Requests());

  const description = { revision: 1, stream: 1, rigHash: rig.hash, rate: 30, parent: null, meta: {} };
  receiver.takeDescription(0, { id: 'ann:0', peer: 'ann' }, encodeDescription(description), 0);
  expect(started).toEqual([rig]);
});
