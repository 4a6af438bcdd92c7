import { createPoseSync } from 'posewire';
import { DataTexture, MeshBasicMaterial, PerspectiveCamera, Scene, type SkinnedMesh, WebGLRenderer } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { createFigure, dance, named } from '../../support/three-models.js';

const SIZE = 128;
const renderer = new WebGLRenderer({ preserveDrawingBuffer: true });
renderer.setSize(SIZE, SIZE);
document.body.append(renderer.domElement);
const scene = new Scene();
const camera = new PerspectiveCamera();
camera.position.set(0, 1, 4);

const model = createFigure(0.01);
const shirt = new DataTexture(Uint8Array.of(255, 255, 255, 255), 1, 1);
shirt.needsUpdate = true;
named<SkinnedMesh>(model, 'Body').material = new MeshBasicMaterial({ map: shirt, side: 2 });
named<SkinnedMesh>(model, 'Body').geometry.setDrawRange(0, 54);

let nowMs = 0;
const clock = () => nowMs;
const players = new Set<ReturnType<typeof createPoseSync>>();
const shown: WeakRef<object>[] = [];
const errors: string[] = [];
const watcher = createPoseSync({
  clock,
  send: (bytes) => players.forEach((player) => player.receive(bytes)),
  async spawn() {
    const object = clone(model);
    shown.push(new WeakRef(object));
    scene.add(object);
    return object;
  },
});
watcher.on('error', ({ message }) => errors.push(message));

/** A browser's socket gives Blobs unless it is told otherwise, so these players send theirs that way. */
function join(source = clone(model)) {
  const player = createPoseSync({ clock, spawn: () => undefined, send: (bytes) => watcher.receive(new Blob([bytes])) });
  players.add(player);
  player.publish(source);
  return player;
}

async function runUntil(isDone: () => boolean) {
  while (!isDone()) {
    nowMs += 4;
    for (const sync of [...players, watcher]) sync.update();
    await new Blob(['turn']).arrayBuffer();
  }
  renderer.render(scene, camera);
}

async function leaveAll() {
  for (const player of players) player.dispose();
  players.clear();
  await runUntil(() => scene.children.length === 0);
}

/** Has `waves` groups of ten players join, be drawn and leave. */
async function churn(waves: number) {
  let during;
  for (let wave = 0; wave < waves; wave++) {
    for (let count = 0; count < 10; count++) join();
    await runUntil(() => scene.children.length === 10);
    during = { ...renderer.info.memory };
    await leaveAll();
  }
  return { during, after: { ...renderer.info.memory }, spawned: shown.length, errors };
}

/** How many pixels an avatar fills when its hips, and the camera, are 20 m from its root. */
async function drawRagdoll() {
  const source = clone(model);
  dance(source, 0);
  join(source);
  await runUntil(() => scene.children.length === 1);
  named(source, 'Hips').position.x = 2000;
  camera.position.x = 20;
  await runUntil(() => Math.abs(named(scene, 'Hips').position.x - 2000) < 1);
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * SIZE * SIZE);
  gl.readPixels(0, 0, SIZE, SIZE, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return pixels.filter((value, at) => at % 4 === 0 && value > 128).length;
}

Object.assign(window, { churn, drawRagdoll, countAlive: () => shown.filter((reference) => reference.deref()).length });
