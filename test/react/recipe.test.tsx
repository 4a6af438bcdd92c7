import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { act, create } from '@react-three/test-renderer';
import { StrictMode } from 'react';
import type { Object3D } from 'three';
import { expect, onTestFinished, test, vi } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { loadMannequin } from '../../fixtures/index.js';

Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: true });

async function importRecipe() {
  const page = readFileSync(new URL('../../docs/react.md', import.meta.url), 'utf8');
  // Inside the project, so that the recipe's imports resolve.
  const folder = mkdtempSync(fileURLToPath(new URL('.recipe-', import.meta.url)));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = `${folder}/recipe.tsx`;
  writeFileSync(file, /```tsx\n(.*?)```/s.exec(page)![1]!);
  return import(file);
}

test('the recipe in docs/react.md shows each of two players to the other', async () => {
  const { Multiplayer } = await importRecipe();
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const gltf = await loadMannequin();
  const model = Promise.resolve(gltf);
  const sockets = [0, 1].map((index) => {
    const send = (bytes: Uint8Array) =>
      queueMicrotask(() =>
        sockets[1 - index]!.dispatchEvent(new MessageEvent('message', { data: bytes.slice().buffer })),
      );
    return Object.assign(new EventTarget(), { OPEN: 1, readyState: 1, bufferedAmount: 0, send });
  });
  const screens: Awaited<ReturnType<typeof create>>[] = [];
  for (const socket of sockets) {
    screens.push(
      await create(
        <StrictMode>
          <Multiplayer socket={socket} model={model} name="Ada" />
        </StrictMode>,
      ),
    );
  }
  async function run(frames: number, deltas: number[]) {
    for (let frame = 0; frame < frames; frame++) {
      vi.advanceTimersByTime(20);
      await act(() => Promise.all(screens.map((screen, index) => screen.advanceFrames(1, deltas[index]!))));
    }
  }
  await run(30, [0.02, 0.05]);
  await run(30, [0, 0]);

  const [first, second] = screens.map(({ scene }) => scene.instance.children) as Object3D[][];
  expect([first!.length, second!.length]).toEqual([2, 2]);
  expect(worstVertexError(first![0]!, second![1]!)).toBeLessThanOrEqual(0.001);
  expect(worstVertexError(second![0]!, first![1]!)).toBeLessThanOrEqual(0.001);
  expect(worstVertexError(first![0]!, second![0]!)).toBeGreaterThan(0.005);

  await screens[0]!.unmount();
  await run(5, [0, 0]);
  expect(screens[1]!.scene.instance.children).toHaveLength(1);
  await screens[1]!.unmount();
});
