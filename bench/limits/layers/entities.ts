import assert from 'node:assert/strict';
import type { ConnectionOptions } from 'posewire/net';
import { field } from 'posewire/schema';
import {
  type Authority,
  type AuthorityOptions,
  createAuthority,
  createReplica,
  defineEntity,
  type Replica,
} from 'posewire/state';
import { connect } from '../connection-pair.js';
import type { Attempt, Limit } from '../limit.js';
import { noise } from '../samples.js';
import type { Stage } from '../stage.js';

const Dot = defineEntity('dot', { n: field.integer(0, 2 ** 20) });

function openWorld(
  options: AuthorityOptions,
  connection?: Partial<ConnectionOptions>,
): { stage: Stage; authority: Authority; replica: Replica } {
  const { stage, client, server } = connect(true, {
    bytesPerSecond: Infinity,
    maxBufferedBytes: Infinity,
    ...connection,
  });
  const authority = createAuthority(options);
  const replica = createReplica(client, { types: options.types, maxEntities: options.maxEntities });
  authority.attach(server, { bytesPerSecond: 2 ** 30 });
  stage.steps.push(
    () => authority.update(stage.nowMs),
    () => replica.update(stage.nowMs),
  );
  return { stage, authority, replica };
}

/** Fills a world, and then replaces every entity, so that each id is used again. */
const fill = (options: Partial<AuthorityOptions>) => (): Attempt => {
  const { stage, authority, replica } = openWorld({ types: [Dot], ...options });
  return async (count) => {
    const lacking = count - authority.entities.size;
    const add = (): void => void authority.spawn(Dot, { n: authority.entities.size });
    for (let i = 0; i < lacking; i++) add();
    if (lacking > 0) for (const entity of authority.all(Dot)) entity.despawn();
    for (let i = 0; i < lacking; i++) add();
    await stage.until(() => replica.entities.size === authority.entities.size);
    for (const { id, state } of authority.all(Dot)) assert.deepEqual(replica.entities.get(id)?.latest, state);
  };
};

export const limits: Limit[] = [
  { what: 'entities', most: 16_384, refusal: /maxEntities, which is 16384/, open: fill({}) },
  { what: 'entities, compressed', most: 16_384, refusal: /maxEntities/, open: fill({ compress: true }) },
  {
    what: 'ticks a second',
    most: 128,
    refusal: /rate .* 128/,
    open: () => (rate) => fill({ rate })()(10),
  },
  {
    what: 'bytes of an entity, in the smallest packet',
    most: 440,
    refusal: /an entity may take 440/,
    open: () => async (size) => {
      const Crate = defineEntity('crate', { load: field.bytes(size - 2) });
      const { stage, authority, replica } = openWorld({ types: [Crate] }, { maxPacketBytes: 512 });
      const crate = authority.spawn(Crate, { load: noise(0) });
      for (let change = 0; change < 3; change++) {
        crate.state.load = noise(size - 2);
        await stage.wait(500);
        assert.deepEqual(replica.all(Crate)[0]?.state, crate.state);
      }
    },
  },
  {
    what: 'maxEntities, all in use',
    most: 2 ** 20,
    refusal: /maxEntities .* 1048576/,
    open: () => (maxEntities) => fill({ maxEntities })()(maxEntities),
  },
];
