import { createErrorMeter } from 'posewire/codec';
import { readRecording } from 'posewire/recording';
import { createRecorder, createReplay } from 'posewire/replay';
import { blendPoses } from 'posewire/room';
import { AnimationClip, AnimationMixer, Group, Vector3, VectorKeyframeTrack } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, it } from 'vitest';
import { type Gamer, Network } from '../../bench/links/network.js';
import { loadMannequin } from '../../fixtures/index.js';
import { importVersions } from '../release/release.js';

const mannequin = await loadMannequin();
const make = () => clone(mannequin.scene);
const LIMBS = mannequin.bones.filter(({ name }) => /^(left|right)(Hand|Foot)$/.test(name)).map(({ name }) => name);
const LOSSY = { ordered: false, up: { loss: 0.05, jitterMs: 10 }, down: { loss: 0.05, jitterMs: 10 } };
const ROOMS = [
  ['a broadcast room', 'broadcast', {}, {}],
  ['a lossy broadcast room', 'broadcast', {}, LOSSY],
  ['a relay', 'relay', {}, {}],
  ['a lossy relay', 'relay', {}, LOSSY],
  ['two nodes', 'relay', { nodes: 2 }, {}],
] as const;

const limbsOf = (object) =>
  LIMBS.map((name) => object.worldToLocal(object.getObjectByName(name).getWorldPosition(new Vector3())));
const gapOf = (a, b) => Math.max(...a.map((limb, index) => limb.distanceTo(b[index])));
const resourceBytes = ({ sync }: Gamer) => (sync.room.stats.channels.rigs ?? sync.room.stats.channels.room)!.sent;

/** A mannequin that plays clips. It walks along x at a metre a second while `moves`, so that x tells a pose's moment. */
function act(network: Network, gamer: Gamer, clip = 'idle', options = {}) {
  const object = make();
  const mixer = new AnimationMixer(object);
  const actionOf = (name) => mixer.clipAction(mannequin.animations.find((each) => each.name === name)!);
  let action = actionOf(clip).play();
  const past: Vector3[][] = [];
  const actor = {
    object,
    moves: true,
    id: gamer.sync.publish(object, { mixer, ...options }).id,
    play: (name) => void action.crossFadeTo((action = actionOf(name).reset().play()), 0.3, false),
    /** How far the limbs of a copy are from where they were when the actor was at the copy's place. */
    errorOf(shown) {
      const frames = 60 * shown.position.x - 1;
      const [before, after] = [
        past[Math.max(0, Math.floor(frames))]!,
        past[Math.min(past.length - 1, Math.ceil(frames))]!,
      ];
      return gapOf(
        limbsOf(shown),
        before.map((limb, index) => limb.clone().lerp(after[index]!, frames % 1)),
      );
    },
  };
  const { tick } = gamer;
  gamer.tick = () => {
    mixer.update(1 / 60);
    if (actor.moves) object.position.x = past.push(limbsOf(object)) / 60;
    tick();
  };
  return actor;
}

function bytesOver(network: Network, { up }: Gamer, seconds: number) {
  const { bytes, packets } = up;
  network.run(1000 * seconds);
  return { bytes: (up.bytes - bytes) / seconds, packets: (up.packets - packets) / seconds };
}

describe.each(ROOMS)('clips in %s', (_, kind, hostOptions, link) => {
  const node = 'nodes' in hostOptions ? 1 : 0;

  it('never stop a limb or show a rest pose: on first plays, and for a late joiner', () => {
    const network = new Network(kind, hostOptions);
    const sender = network.join(link);
    const actor = act(network, sender, 'walk');
    const watchers = [network.join({ make, node, ...link })];
    let [worst, frames] = [0, 0];
    const look = () => {
      for (const shown of watchers.flatMap((watcher) => watcher.shown(actor.id) ?? [])) {
        worst = Math.max(worst, actor.errorOf(shown));
        frames++;
      }
    };
    for (const clip of ['idle', 'walk', 'idle', 'walk']) {
      network.run(2500, undefined, look);
      watchers.push(network.join({ make, node, ...link }));
      network.run(100, undefined, look);
      actor.play(clip);
    }
    network.run(3000, undefined, look);
    expect(watchers.map((watcher) => watcher.sync.avatars.size)).toEqual([1, 1, 1, 1, 1]);
    expect(frames).toBeGreaterThan(1500);
    // A walker's foot moves 4 cm in a frame, and is 30 cm from where it rests.
    expect(worst).toBeLessThan('ordered' in link ? 0.12 : 0.03);
    expect([sender, ...watchers].flatMap(({ errors }) => errors)).toEqual([]);
  });

  it('leave an idler with its heartbeat, and keep it breathing', () => {
    const network = new Network(kind, hostOptions);
    const [sender, watcher] = [network.join(link), network.join({ make, node, ...link })];
    const actor = act(network, sender);
    actor.moves = false;
    network.run(8000);
    const before = sender.sync.room.stats.channels.poses!.sent;
    const seen: Vector3[][] = [];
    network.run(5000, undefined, () => seen.push(limbsOf(watcher.shown(actor.id))));
    expect((sender.sync.room.stats.channels.poses!.sent - before) / 5).toBeLessThan(40);
    expect(seen.filter((limbs, frame) => frame > 0 && gapOf(limbs, seen[frame - 1]) === 0)).toEqual([]);
  });
});

describe.each(['broadcast', 'relay'] as const)('in a %s room', (kind) => {
  it('a walker costs under a third of what it does without its mixer', () => {
    const [clips, plain] = [{}, { mixer: undefined }].map((options) => {
      const network = new Network(kind);
      const [sender] = [network.join(), network.join()];
      act(network, sender!, 'run', options);
      network.run(3000);
      return bytesOver(network, sender!, 3).bytes;
    });
    expect(clips).toBeLessThan(plain! / 3);
  });

  it('a clip travels once, however many players use it', () => {
    const costOf = (players: number, options) => {
      const network = new Network(kind);
      const senders = Array.from({ length: players }, () => network.join());
      const watcher = network.join({ make });
      const actors = senders.map((sender) => act(network, sender, 'run', options));
      network.run(4000);
      expect(actors.map((actor) => actor.errorOf(watcher.shown(actor.id)) < 0.05)).not.toContain(false);
      return senders.reduce((sum, sender) => sum + resourceBytes(sender), 0);
    };
    const [one, five] = [1, 5].map((players) => costOf(players, {}) - costOf(players, { mixer: undefined }));
    expect(one).toBeGreaterThan(1000);
    expect(five).toBeLessThan(1.3 * one!);
  });

  it('an idler stops when its game does', () => {
    const network = new Network(kind);
    const [sender, watcher] = [network.join(), network.join({ make })];
    const actor = act(network, sender);
    actor.moves = false;
    network.run(4000);
    sender.tick = () => sender.sync.room.update(network.nowMs);
    network.run(1500);
    expect(gapOf(limbsOf(watcher.shown(actor.id)), limbsOf(actor.object))).toBeLessThan(0.002);
  });

  it.each(['sender', 'watcher'])("the %s's recording holds an idler's every breath", (who) => {
    const network = new Network(kind);
    const [sender, watcher] = [network.join(), network.join({ make })];
    const actor = act(network, sender, 'walk');
    actor.moves = false;
    network.run(4000);
    const chunks: Uint8Array[] = [];
    const recorder = createRecorder((who === 'sender' ? sender : watcher).sync.room, {
      write: (chunk) => void chunks.push(chunk),
    });
    network.run(5000);
    recorder.stop();
    const replay = createReplay(readRecording(Buffer.concat(chunks)));
    replay.update(0);
    const avatar = replay.avatars.get(actor.id)!;
    const poses = Array.from({ length: 30 }, (_, step) => {
      const { from, to, amount } = avatar.sample(100 * step);
      const pose = from.slice();
      blendPoses(avatar.rig, from, to, amount, pose);
      return pose;
    });
    const meter = createErrorMeter(avatar.rig);
    expect(Math.min(...poses.slice(1).map((pose, step) => meter.measure(pose, poses[step]!)))).toBeGreaterThan(0.02);
  });

  it('a released page skips the avatar, shows the others, and costs its sender nothing', async () => {
    const { released } = await importVersions('posewire', 'posewire/room');
    const costOf = (version) => {
      const network = new Network(kind);
      const [sender, page] = [network.join(), network.join({ make, version })];
      const [skipped, plain] = [act(network, sender, 'run'), act(network, sender, 'run', { mixer: undefined })];
      network.run(4000);
      expect([page.sync.avatars.has(skipped.id), page.sync.avatars.has(plain.id)]).toEqual([!version, true]);
      expect(page.errors).toEqual([]);
      return bytesOver(network, sender, 3).bytes;
    };
    expect(costOf(released)).toBeLessThan(1.05 * costOf(undefined));
  });
});

describe('an avatar that plays more clips than its list holds', () => {
  it('says so once, and is still shown right', () => {
    const network = new Network('broadcast');
    const makeBox = () => new Group().add(Object.assign(new Group(), { name: 'Lid' }));
    const [sender, watcher] = [network.join(), network.join({ make: makeBox })];
    const box = makeBox();
    const mixer = new AnimationMixer(box);
    const { id } = sender.sync.publish(box, { mixer });
    const raiseLid = (count: number) => {
      const track = new VectorKeyframeTrack('Lid.position', [0, 0.1], [0, 0, 0, 0, count / 100, 0]);
      mixer
        .stopAllAction()
        .clipAction(new AnimationClip(`raise ${count}`, 10, [track]))
        .play();
      network.run(200, () => mixer.update(1 / 60));
    };
    for (let count = 1; count <= 64; count++) raiseLid(count);
    expect(sender.errors).toEqual([]);
    for (const count of [65, 66]) raiseLid(count);
    network.run(500, () => mixer.update(1 / 60));
    expect(sender.errors).toEqual(['too-many-clips']);
    expect(watcher.shown(id)!.getObjectByName('Lid')!.position.y).toBeCloseTo(0.66, 2);
  });
});

describe('a relay', () => {
  it('reads the pose that the clips have run on to', () => {
    const network = new Network('relay');
    const sender = network.join();
    const actor = act(network, sender, 'walk');
    actor.moves = false;
    const sent: Float32Array[] = [];
    sender.sync.room.on('pose', ({ pose }) => sent.push(pose.slice()));
    network.run(4500);
    const avatar = network.hosts[0]!.rooms.get('lobby')!.avatars.get(actor.id)!;
    const pose = avatar.rig.rest.slice();
    expect(avatar.readPose(pose)).toBe(true);
    const meter = createErrorMeter(avatar.rig);
    expect(Math.min(...sent.slice(-3).map((each) => meter.measure(each, pose)))).toBeLessThan(0.04);
    expect(network.hosts[0]!.stats.clipBytes).toBeGreaterThan(1000);
    sender.sync.dispose();
    network.run(200);
    expect(network.hosts[0]!.stats.clipBytes).toBe(0);
  });

  it.each([
    [{ clipBytesPerPlayer: 100 }, ['too-many-clips']],
    [{ clipBytesPerHost: 100 }, []],
  ])('past %o has poses travel without clips', (limits, errors) => {
    const network = new Network('relay', { limits });
    const [sender, watcher] = [network.join(), network.join({ make })];
    const actor = act(network, sender, 'walk');
    network.run(3000);
    expect(actor.errorOf(watcher.shown(actor.id))).toBeLessThan(0.02);
    expect([sender.errors, network.hosts[0]!.stats.refused]).toEqual([errors, { 'too-many-clips': 1 }]);
  });

  it('of the first release is sent plain poses', async () => {
    const { released } = await importVersions('posewire/relay');
    const network = new Network('relay');
    network.hosts[0] = released.createHost();
    const [sender, watcher] = [network.join(), network.join({ make })];
    const actor = act(network, sender, 'walk');
    network.run(2000);
    expect(actor.errorOf(watcher.shown(actor.id))).toBeLessThan(0.02);
  });
});
