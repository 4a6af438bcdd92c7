import assert from 'node:assert/strict';
import { createPoseSync, type PoseSync } from 'posewire';
import { Bone, Group, type Object3D, Vector3 } from 'three';
import type { Limit } from '../limit.js';
import { Stage } from '../stage.js';

/** A root and one chain of bones below it, `count` nodes in all. */
function createModel(count: number): Object3D[] {
  const nodes: Object3D[] = [new Group()];
  while (nodes.length < count) {
    const bone = Object.assign(new Bone(), { name: `bone${nodes.length}` });
    bone.position.y = 0.01;
    nodes.at(-1)!.add(bone);
    nodes.push(bone);
  }
  return nodes;
}

export const limits: Limit[] = [
  {
    what: 'nodes of an object',
    most: 1024,
    refusal: /1,?024/,
    open() {
      const stage = new Stage();
      let shown: Object3D[] = [];
      const open = (other: () => PoseSync): PoseSync => {
        const sync = createPoseSync({
          send: stage.carry((packet) => other().receive(packet)),
          spawn: ({ meta }) => (shown = createModel(meta.count as number))[0]!,
          clock: () => stage.nowMs,
        });
        stage.steps.push(() => sync.update());
        return sync;
      };
      const sender: PoseSync = open(() => receiver);
      const receiver: PoseSync = open(() => sender);
      return async (count) => {
        const nodes = createModel(count);
        const me = sender.publish(nodes[0]!, { meta: { count } });
        await stage.until(() => shown.length === count);
        for (const node of nodes) node.rotation.z = 0.01;
        await stage.wait(1000);
        const [sent, seen] = [nodes, shown].map((model) => model.at(-1)!.getWorldPosition(new Vector3()));
        assert(sent!.distanceTo(seen!) <= 0.001);
        me.unpublish();
      };
    },
  },
];
