import { Miniflare } from 'miniflare';
import { expect, it, onTestFinished } from 'vitest';
import { eventually, expectHosted, expectMirrored, play } from './players.js';
import { recipe, useProject } from './project.js';

const { bundle } = useProject();
const wrangler = JSON.parse(recipe('A Durable Object that forwards')[1]!);

/** Runs a recipe's Worker in workerd, with the manual's settings. */
async function deploy(heading: string) {
  const contents = await bundle(recipe(heading)[0]!, { platform: 'browser', external: /^cloudflare:/ });
  const [{ name, class_name: className }] = wrangler.durable_objects.bindings;
  const options = (comment: string, port: number) => ({
    // Otherwise it fetches a sample of `request.cf` from Cloudflare.
    cf: false,
    host: '127.0.0.1',
    port,
    compatibilityDate: wrangler.compatibility_date,
    modules: [{ type: 'ESModule' as const, path: 'worker.js', contents: `${contents}\n// ${comment}` }],
    durableObjects: { [name]: { className, useSQLite: true } },
  });
  const worker = new Miniflare(options('first', 0));
  onTestFinished(() => worker.dispose());
  const { port } = await worker.ready;
  return { url: `ws://127.0.0.1:${port}`, redeploy: () => worker.setOptions(options('second', Number(port))) };
}

it.each([
  ['A Durable Object that forwards', '/'],
  ['partyserver', '/parties/game-room/'],
])('%s shows each player the others in their room', async (heading, path) => {
  const { url } = await deploy(heading);
  const join = (room: string) =>
    play(recipe('WebSocket', 'recipes.md')[1]!.replace('ws://127.0.0.1:8080', url + path + room), 'socket');
  const [ann, ben, apart] = [await join('lobby'), await join('lobby'), await join('cellar')];
  await expectMirrored(ann, ben);
  ann.leave();
  await eventually(() => expect(ben.scene.children).toEqual([]));
  await expectMirrored(await join('lobby'), ben);
  expect(apart.sync.room.stats.packets.received).toBe(0);
});

it('hosts a room in a Durable Object, through a deployment and after standing empty', async () => {
  const heading = 'A Durable Object that hosts a room';
  const { url, redeploy } = await deploy(heading);
  const join = () => play(recipe(heading)[1]!.replace('ws://127.0.0.1:8787', url), 'room');
  const [ann, ben] = [await join(), await join()];
  await expectMirrored(ann, ben);
  await expectHosted(ann, ben);

  await redeploy();
  await expectMirrored(ann, ben);
  ann.leave();
  await eventually(() => expect([ben.scene.children.length, ben.connection.players.size]).toEqual([0, 1]));
  ben.leave();
  await expectMirrored(await join(), await join());
});
