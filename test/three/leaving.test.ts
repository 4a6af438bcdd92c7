import {
  BatchedMesh,
  BoxGeometry,
  Color,
  Group,
  InstancedMesh,
  type Object3D,
  SpotLight,
  WebGLRenderTarget,
} from 'three';
import { CSS2DObject } from 'three/addons/renderers/CSS2DRenderer.js';
import { CSS3DObject } from 'three/addons/renderers/CSS3DRenderer.js';
import { expect, test, vi } from 'vitest';
import { createGame } from '../support/three-game.js';

/** Shows an avatar with `parts` deep in it, and lets it leave. */
function comeAndGo(parts: Object3D[], options = {}) {
  const game = createGame();
  const watcher = game.join(() => new Group().add(new Group().add(...parts)), options);
  const me = game.join().publish(new Group());
  game.settle();
  me.unpublish();
  game.settle();
  expect(watcher.errors).toEqual([]);
}

test.each([undefined, (_: unknown, object: Object3D) => object.removeFromParent()])(
  'name tags leave the page (despawn: %o)',
  (despawn) => {
    const tags = [CSS2DObject, CSS3DObject].map(
      (Tag) => new Tag({ style: {}, setAttribute() {}, remove: vi.fn() } as any),
    );
    comeAndGo(tags, { despawn });
    for (const { element } of tags) expect(element.remove).toHaveBeenCalled();
  },
);

test("instances' buffers, a batch's textures and a shadow map are freed, and shared geometry is not", () => {
  const geometry = new BoxGeometry();
  const instances = new InstancedMesh(geometry, undefined, 4);
  instances.setColorAt(0, new Color());
  const batch = new BatchedMesh(1, 100, 100);
  batch.addInstance(batch.addGeometry(geometry));
  const torch = new SpotLight();
  torch.shadow.map = new WebGLRenderTarget();
  const resources: Record<string, any> = {
    matrices: instances.instanceMatrix,
    colours: instances.instanceColor,
    batchGeometry: batch.geometry,
    batchMatrices: (batch as any)._matricesTexture,
    shadowMap: torch.shadow.map,
    geometry,
  };
  const kept = new Set(Object.keys(resources));
  for (const name of kept) resources[name].addEventListener('dispose', () => kept.delete(name));
  comeAndGo([instances, batch, torch]);
  expect([...kept]).toEqual(['geometry']);
});

test('a looping sound stops, and one that will end is let ring', () => {
  const sounds = [true, false].map((loop) =>
    Object.assign(new Group(), { isPlaying: true, hasPlaybackControl: true, loop, stop: vi.fn() }),
  );
  comeAndGo(sounds);
  expect(sounds.map(({ stop }) => stop.mock.calls.length)).toEqual([1, 0]);
});
