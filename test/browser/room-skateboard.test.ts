import { expect, it } from 'vitest';
import { usePlayground } from '../support/room-page.js';
import { until } from '../support/waiting.js';

const createRoom = usePlayground();

it('lets two players pick up, take, ride and throw the skateboard, which outlasts its owner', async () => {
  const { enter } = createRoom();
  // Either side of the board, facing up the pitch.
  const beside = (x: number) => ({ place: { x, z: 1.6, facing: Math.PI, azimuth: 0 } });
  const [ada, bo] = await Promise.all([enter('Ada', beside(1.9)), enter('Bo', beside(2.9))]);
  const offers = (tab: typeof ada, ...labels: string[]) =>
    until(
      async () => String(await tab.page.locator('.hints button:visible span').allTextContents()) === String(labels),
    );
  const press = (tab: typeof ada, key: string) => tab.page.press('canvas', key);
  await Promise.all([offers(ada, 'Pick up', 'Ride'), offers(bo, 'Pick up', 'Ride')]);

  await press(ada, 'f');
  await Promise.all([offers(ada, 'Throw', 'Ride'), offers(bo, 'Take'), bo.shows('#skateboard', 'Ada is carrying')]);
  await bo.page.click('#grab');
  await Promise.all([offers(bo, 'Throw', 'Ride'), offers(ada, 'Take'), ada.shows('#skateboard', 'Bo is carrying')]);

  // Under a rider it is locked, and Ada sees him go with it.
  await press(bo, 'r');
  await Promise.all([offers(bo, 'Step off'), offers(ada), ada.shows('#skateboard', 'Bo is riding')]);
  await press(ada, 'f');
  const ground = await ada.tagOf('Bo');
  await until(async () => (await press(bo, 'Space'), (await ada.tagOf('Bo')).y < ground.y - 12));
  expect(await bo.page.textContent('#skateboard')).toBe('You are riding the skateboard');

  // He leaves without stepping off, and the board is hers to throw out of reach.
  await bo.page.check('[value="local"]');
  await offers(ada, 'Pick up', 'Ride');
  await press(ada, 'f');
  await offers(ada, 'Throw', 'Ride');
  await bo.page.check('[value="websocket"]');
  await Promise.all([offers(bo, 'Take'), bo.shows('#skateboard', 'Ada is carrying')]);
  await press(ada, 'f');
  await Promise.all([offers(ada), offers(bo), bo.shows('#skateboard', /^$/)]);
});
