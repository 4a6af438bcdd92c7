import { createPoseSync } from 'posewire';
import type { AnimationMixer, Object3D, Scene } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';

export function join(
  socket: WebSocket,
  scene: Scene,
  model: Object3D,
  player: Object3D,
  mixer?: AnimationMixer,
): () => void {
  const sync = createPoseSync({
    send: (bytes) => socket.send(bytes),
    spawn: () => {
      const friend = clone(model);
      scene.add(friend);
      return friend;
    },
  });
  socket.onmessage = (event) => sync.receive(event.data);
  sync.publish(player, { mixer }); // with its mixer, clips travel once
  return () => sync.update(); // call this every frame, before you render
}
