import { createPoseSync, type PoseSyncOptions } from 'posewire';
import { createSimulatedLink, type SimulatedLinkOptions } from 'posewire/sim';
import { Matrix4, type Object3D, Quaternion, Scene, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';

export const FRAME_MS = 1000 / 60;

/** Players on a virtual clock, joined by a server that forwards bytes over simulated links. */
export function createGame(link: SimulatedLinkOptions = { ordered: true, conditions: { latencyMs: 20 } }) {
  const players: any[] = [];
  const game = {
    nowMs: 1000,
    /** `model` is what this player shows for others: an object to clone, or a function that makes one. */
    join(model?: Object3D | ((avatar: any) => any), options: Partial<PoseSyncOptions> = {}) {
      const scene = new Scene();
      const errors: (Error & { code: string })[] = [];
      const sync = createPoseSync({
        clock: () => game.nowMs,
        send(bytes) {
          player.sentBytes += bytes.length;
          if (!player.isCut) for (const other of players) if (other !== player) other.link.send(bytes, game.nowMs);
        },
        spawn(avatar) {
          const object = typeof model === 'function' ? model(avatar) : model && clone(model);
          if (object?.isObject3D && !object.parent) scene.add(object);
          return object;
        },
        ...options,
      });
      sync.on('error', (error) => errors.push(error));
      const player = {
        scene,
        sync,
        errors,
        link: createSimulatedLink(link),
        sentBytes: 0,
        isCut: false,
        update: () => sync.update(),
        get avatar() {
          return [...sync.avatars.values()][0]!;
        },
        get shown() {
          return player.avatar?.object as Object3D;
        },
        publish(object: Object3D, publishOptions?: Parameters<typeof sync.publish>[1]) {
          if (!object.parent) scene.add(object);
          return sync.publish(object, publishOptions);
        },
      };
      players.push(player);
      return player;
    },
    /** Runs frames for `ms`. `before` moves the game, and `after` looks at what would be drawn. */
    run(ms: number, before?: () => unknown, after?: () => unknown, frameMs = FRAME_MS) {
      for (let frame = Math.round(ms / frameMs); frame > 0; frame--) {
        game.nowMs += frameMs;
        before?.();
        for (const player of players) {
          for (let bytes; (bytes = player.link.poll(game.nowMs));) player.sync.receive(bytes);
          player.update();
        }
        after?.();
      }
    },
    /** Runs long enough for every screen to show the poses that are held now. */
    settle: () => game.run(700),
  };
  return game;
}

/** A game in which `source` is published, and `watcher` shows it with `model`. */
export function mirror(source: Object3D, model: Parameters<ReturnType<typeof createGame>['join']>[0], options?: any) {
  const game = createGame();
  const [sender, watcher] = [game.join(), game.join(model)];
  const me = sender.publish(source, options);
  game.settle();
  return { game, sender, watcher, me };
}

function worldOf(node: Object3D) {
  node.updateWorldMatrix(true, false);
  return new Matrix4().copy(node.matrixWorld);
}

export const positionOf = (node: Object3D) => new Vector3().setFromMatrixPosition(worldOf(node));

export const gapBetween = (a: Object3D, b: Object3D) => positionOf(a).distanceTo(positionOf(b));

export const angleBetween = (a: Object3D, b: Object3D) =>
  a.getWorldQuaternion(new Quaternion()).normalize().angleTo(b.getWorldQuaternion(new Quaternion()).normalize());

/** Lets promises that are ready run their reactions. */
export const flush = () => new Promise((resolve) => setImmediate(resolve));
