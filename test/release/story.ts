import { act, type Stage } from './stage.js';

/** Has an avatar in each cast member's room do all that a released avatar can, a second apart, and then leave. */
export function playStory(stage: Stage, cast: { version; room; name: string; codec: string }[]) {
  const actors = cast.map(({ version, room, name, codec }) => {
    const horse = act(stage, version, room, { meta: { name: 'horse' }, rate: 10 });
    const actor = act(stage, version, room, { meta: { name }, codec });
    return Object.assign(actor, { name, horse, seat: { avatar: horse.me.id, bone: 2 } });
  });
  const steps = [
    () => undefined,
    (actor) => actor.me.emit('wave', { from: actor.name, hands: [1, 2] }, stage.nowMs),
    (actor) => ((actor.z = 2), actor.me.teleport()),
    (actor) => actor.me.setMeta({ name: actor.name, hat: 'fez 🎩' }),
    (actor) => (actor.parent = { anchor: 'lift' }),
    (actor) => (actor.parent = actor.seat),
    (actor) => (actor.parent = null),
    (actor) => actor.swapRig(8),
    (actor) => actor.me.emit('bow', undefined, stage.nowMs),
    (actor) => actor.unpublish(),
  ];
  for (const step of steps) {
    actors.forEach(step);
    stage.run(1000);
  }
  return actors;
}
