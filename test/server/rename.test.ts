import { createJoinToken } from 'posewire/server';
import { expect, test } from 'vitest';
import { join, SECRET, startRelay } from '../support/relay.js';

test("a player may change their name, unless their token gave it or the game's admit may be checking it", async () => {
  const [withTokens, withAdmit] = [
    await startRelay({ tokens: { secret: SECRET } }),
    await startRelay({ admit: () => true }),
  ];
  const players = [
    join(withTokens.url, { token: await createJoinToken({ secret: SECRET, user: 'a' }) }),
    join(withTokens.url, { token: await createJoinToken({ secret: SECRET, user: 'b', name: 'Bo' }) }),
    join(withAdmit.url),
  ];
  expect(await Promise.all(players.map(({ room }) => room.rename('Root')))).toEqual([true, false, false]);
});
