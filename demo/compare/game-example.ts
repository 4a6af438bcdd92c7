import { createPoseSync } from 'posewire';
import type { Object3D, Scene } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';

export function join(socket: WebSocket, scene: Scene, model: Object3D, player: Object3D): () => void {
  const sync = createPoseSync({
    send: (bytes) => socket.send(bytes),
    spawn: () => {
      const friend = clone(model);
      scene.add(friend);
      return friend;
    },
  });
  socket.onmessage = (event) => sync.receive(event.data);
  sync.publish(player);
  return () => sync.update(); // call this every frame, before you render
}
