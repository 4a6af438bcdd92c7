import { expect, it } from 'vitest';
import { Ball } from '../../demo/room/rules.js';
import { paintPicture, startBundled, usePlayground } from '../support/room-page.js';
import { until } from '../support/waiting.js';

const createRoom = usePlayground(startBundled);
const MARKUP = '<img src=x>Bo';

it('lets two players play, chat, call a crowd and reconnect', async () => {
  const { room, enter, playerNamed } = createRoom();
  const ada = await enter('Ada');

  // Ada starts facing the ball, which the server moves when she runs into it.
  const { position } = room.world.all(Ball)[0]!.state;
  await ada.hold(['Shift', 'KeyW'], () => Math.hypot(position.x, position.z) > 0.5);
  const bo = await enter(MARKUP);
  await Promise.all([
    ada.shows('#connection', 'WebSocket · 2 players'),
    ada.shows('.tag', MARKUP),
    bo.shows('.tag', 'Ada'),
  ]);

  // Bo sees her walk, and jump.
  const start = await bo.tagOf('Ada');
  await ada.hold(['KeyD'], async () => (await bo.tagOf('Ada')).x > start.x + 15);
  const ground = await bo.tagOf('Ada');
  await until(async () => {
    await ada.page.keyboard.press('Space');
    return (await bo.tagOf('Ada')).y < ground.y - 12;
  });

  // The score is the server's too.
  Object.assign(position, { x: 0, z: 9 });
  for (const tab of [ada, bo]) await tab.shows('#amber-goals', '1');

  // Enter opens the chat, where the game's keys only type.
  const line = 'was <b>bold</b> sad?';
  await ada.page.keyboard.press('Enter');
  await ada.page.keyboard.type(`${line}\n`);
  await Promise.all([bo.shows('#chat-log p', `Ada ${line}`), bo.shows('.tag q', line)]);
  expect(await ada.read('document.activeElement.tagName')).toBe('CANVAS');
  await bo.enter('#chat-text', 'hello');
  await Promise.all([ada.shows('#chat-log p', `${MARKUP} hello`), ada.shows('.avatars tbody th', MARKUP)]);
  for (const { page } of [ada, bo]) expect(await page.locator('img, #chat-log b').count()).toBe(0);

  // A new name needs no new connection.
  const before = playerNamed('Ada');
  await ada.enter('[name="name"]', 'Ada L');
  await Promise.all([bo.shows('#chat-log p', 'Ada is now Ada L.'), bo.shows('.tag', 'Ada L')]);
  expect(playerNamed('Ada L')).toBe(before);
  await ada.enter('[name="name"]', 'Ada');

  await ada.press('Add 10 bots');
  await Promise.all([bo.shows('#bot-count', '10 bots'), bo.shows('posewire-monitor button', 'List all 11')]);
  await bo.press('Remove all');
  await until(async () => (await ada.page.locator('.avatars tbody tr').count()) === 1);

  // A broken socket mends itself, and a kick waits for the player.
  const reconnecting = ada.page.evaluate(`new Promise((seen) => {
    const chip = document.querySelector('#connection');
    new MutationObserver(() => seen(chip.textContent)).observe(chip, { childList: true });
    probe.sockets.at(-1).close();
  })`);
  expect(await reconnecting).toMatch(/^Reconnecting: ./);
  await Promise.all([ada.shows('#connection', 'WebSocket · 2 players'), ada.shows('.tag', MARKUP)]);
  playerNamed('Ada')!.kick('Too <i>good</i>');
  await Promise.all([ada.shows('#connection', 'Disconnected: Too <i>good</i>'), bo.shows('#connection', '1 player')]);
  await ada.press('Join again');
  await bo.shows('.tag', 'Ada');
});

it('carries a shirt to those present and to late joiners, and frees it when its owner leaves', async () => {
  const { enter, host } = createRoom();
  const [ada, bo] = await Promise.all([enter('Ada'), enter('Bo')]);
  await bo.shows('.tag', 'Ada');
  const upload = (name: string, buffer: Buffer) =>
    ada.page.setInputFiles('#shirt', { name, mimeType: 'image/png', buffer });

  await upload('<b>notes.png', Buffer.from('not a picture'));
  await ada.shows('#problem', '<b>notes.png is not a picture that can be read');
  expect([host.stats.assetBytes, await bo.magentaPixels()]).toEqual([0, 0]);

  await upload('shirt.png', Buffer.from(await ada.page.evaluate(paintPicture)));
  await Promise.all([ada.shows('#transfers', 'Sending your shirt'), bo.shows('#transfers', 'Ada’s shirt')]);
  await until(() => bo.read('probe.pictures.size'));
  expect(await ada.page.isVisible('#problem')).toBe(false);
  for (const tab of [ada, bo]) {
    await until(() => tab.read('probe.progress.includes(1)'));
    expect(await tab.read('probe.progress.some((share) => share > 0 && share < 1)')).toBe(true);
  }
  await until(async () => (await bo.magentaPixels()) > 20);

  // Bo leaves for local play, which frees her textures, and so comes back as a late joiner.
  const openPictures = () => bo.read('[...probe.pictures].filter((picture) => picture.width > 0).length');
  const texturesWithAda = await bo.read('probe.textures.size');
  await bo.choose('Local');
  await bo.shows('#connection', 'Local play · 1 player');
  const texturesAlone = await bo.read('probe.textures.size');
  expect([await openPictures(), texturesAlone < texturesWithAda]).toEqual([0, true]);
  await bo.choose('WebSocket');
  await until(async () => (await openPictures()) === 1);

  await ada.page.close();
  await until(async () => (await openPictures()) === 0 && host.stats.assetBytes === 0);
  expect([await bo.read('probe.textures.size'), await bo.page.locator('.tag').count()]).toEqual([texturesAlone, 1]);
});

it('does what its controls were last asked', async () => {
  const { enter, playerNamed } = createRoom();
  const { page, shows, read } = await enter('Ada');

  // The click both ends the edit, which joins the room again, and asks for bots.
  await page.fill('[name="name"]', 'Adele');
  await page.click('#add-bots');
  await shows('#bot-count', '10 bots');
  await page.click('#remove-bots');

  // Walking leaves a select alone, but one that was reached by keyboard still takes the arrows.
  const select = page.locator('[name="conditions"]');
  for (const key of ['s', 'w', 'ArrowDown']) {
    await select.focus();
    await page.keyboard.press(key);
    expect([await select.inputValue(), await read('document.activeElement.tagName')]).toEqual(['perfect', 'CANVAS']);
  }
  await page.keyboard.press('Tab');
  await select.press('ArrowDown');
  expect(await select.inputValue()).toBe('lan');

  // The first picture is not decoded until the second is worn.
  await page.evaluate(() => {
    const decode = createImageBitmap;
    const held = new Promise((release) => Object.assign(window, { release }));
    window.createImageBitmap = async (file: any, ...rest) => {
      const picture = await decode(file, ...(rest as []));
      return file.name === 'large.jpg' ? held.then(() => picture) : picture;
    };
    const { convertToBlob } = OffscreenCanvas.prototype;
    OffscreenCanvas.prototype.convertToBlob = function (options) {
      return ((window as any).tailored = convertToBlob.call(this, options));
    };
  });
  const pick = (name: string, buffer: Buffer) => page.setInputFiles('#shirt', { name, mimeType: 'image/jpeg', buffer });
  const shirt = () => [...playerNamed('Adele')!.avatars][0]?.meta.shirt;
  await pick('large.jpg', Buffer.from(await page.evaluate(paintPicture)));
  await pick('small.jpg', await page.locator('#add-bots').screenshot({ type: 'jpeg' }));
  const small = await until(shirt);
  await read('release(), new Promise((next) => setTimeout(next)).then(() => tailored)');
  await page.fill('#chat-text', 'ready');
  await page.press('#chat-text', 'Enter');
  await shows('#chat-log p', /^Adele ready$/);
  await page.waitForTimeout(500);
  expect(shirt()).toBe(small);
});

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
