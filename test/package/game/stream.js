import { createPoseSync } from 'posewire';
import { Bone, Group, REVISION, Scene, Vector3 } from 'three';

function createAvatar() {
  const [arm, hand] = [new Bone(), new Bone()];
  arm.name = 'arm';
  hand.name = 'hand';
  hand.position.y = 0.5;
  return new Group().add(arm.add(hand));
}

/** One player waves for a second and stops. Says where the hand is on both screens. */
export function streamPose() {
  let nowMs = 0;
  const [scene, player] = [new Scene(), createAvatar()];
  const queues = [[], []];
  const syncs = queues.map((_, index) =>
    createPoseSync({
      send: (bytes) => queues[1 - index].push(bytes),
      spawn: () => scene.add(createAvatar()).children.at(-1),
      clock: () => nowMs,
    }),
  );
  syncs[0].publish(player);
  for (; nowMs < 2000; nowMs += 16) {
    player.position.x = player.children[0].rotation.z = Math.min(nowMs / 1000, 1);
    syncs.forEach((sync, index) => {
      for (const bytes of queues[index].splice(0)) sync.receive(bytes);
      sync.update();
    });
  }
  const [sent, shown] = [player, scene].map((root) => root.getObjectByName('hand').getWorldPosition(new Vector3()));
  return { revision: REVISION, errorMetres: sent.distanceTo(shown), x: shown.x };
}
