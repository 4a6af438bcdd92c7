import { deepStrictEqual, ok } from 'node:assert';
import type { Transfer } from 'posewire/net';
import { defineMessage, field, type Infer } from 'posewire/schema';
import { createAuthority, createReplica, defineEntity, type Entity, type Replica } from 'posewire/state';
import { createRandom } from '../../src/base/index.js';
import { createLaneStub, type LaneStub, type Outgoing } from './support/lane-stub.js';
import { mutate } from './support/mutation.js';

const Thing = defineEntity('thing', {
  serial: field.integer(0, 2 ** 24),
  x: field.integer(0, 1000),
  lit: field.boolean(),
  label: field.string(60),
  tags: field.array(field.integer(0, 9), 3),
});
const Spinner = Thing.extend('spinner', {
  turn: field.quaternion(),
  speed: field.float16(),
  y: field.float(0, 9, 0.01),
});
const SpinnerCheck = defineMessage('spinner', Spinner.fields);
const WORLD = { types: [Thing, Spinner], maxEntities: 24 };
const TICK_MS = 20;
const ROUND_TICKS = 300;

type ThingState = Infer<typeof Thing>;
const fingerprint = ({ serial, x, lit, label, tags }: ThingState): string => [serial, x, lit, label, ...tags].join();

/** One authority, a replica that hears it through a cruel schedule, and a replica that also hears damaged snapshots. */
class Round {
  inputs = 0;
  readonly #random: () => number;
  readonly #authority = createAuthority({ ...WORLD, rate: 1000 / TICK_MS });
  readonly #server = createLaneStub(480);
  readonly #honest = createLaneStub(480);
  readonly #abused = createLaneStub(480);
  readonly #replica: Replica;
  readonly #abusedReplica: Replica;
  /** Every state that an entity has really had. */
  readonly #truths = new Set<string>();
  readonly #acks: unknown[] = [];
  #serial = 0;
  #nowMs = 0;
  #hiding = 0;

  constructor(random: () => number) {
    this.#random = random;
    this.#authority.attach(this.#server.connection, { relevance: ({ id }) => (id % 4 === this.#hiding - 1 ? 0 : 1) });
    this.#replica = createReplica(this.#honest.connection, WORLD);
    this.#abusedReplica = createReplica(this.#abused.connection, WORLD);
  }

  play(): void {
    const [request] = this.#honest.reliable as [Uint8Array];
    this.#server.handlers.receiveReliable!(request, 0);
    // Some rounds let acks pile up for longer than a replica keeps references.
    const ackChance = this.#random() < 0.3 ? 0.01 : 0.5;
    for (let tick = 0; tick < ROUND_TICKS; tick++) {
      this.#changeWorld();
      this.#tick();
      this.#deliverSome(ackChance);
      if (this.#random() < 0.05) this.#server.handlers.receiveReliable!(mutate(request, this.#random), this.#nowMs);
    }
    this.#hiding = 0;
    for (let tick = 0; tick < 150; tick++) {
      this.#tick();
      for (const outgoing of this.#server.unreliable.splice(0)) this.#deliver(outgoing);
      for (const token of this.#acks.splice(0)) this.#server.handlers.delivered!(token, this.#nowMs);
    }
    const pictureOf = (all: readonly { id: number; state: ThingState }[]): string[] =>
      all.map(({ id, state }) => `${id}: ${fingerprint(state)}`).sort();
    deepStrictEqual(pictureOf(this.#replica.all(Thing)), pictureOf(this.#authority.all(Thing)));
  }

  #below(limit: number): number {
    return Math.floor(this.#random() * limit);
  }

  #changeWorld(): void {
    for (const entity of this.#authority.all(Thing)) this.#change(entity);
    while (this.#authority.entities.size < WORLD.maxEntities && this.#random() < 0.4) {
      const state = { serial: this.#serial++, x: 500, lit: false, label: 'é'.repeat(this.#below(30)), tags: [] };
      if (this.#random() < 0.5) this.#authority.spawn(Thing, state);
      else this.#authority.spawn(Spinner, { ...state, turn: { x: 0, y: 1, z: 0, w: 1 }, speed: 1, y: 0 });
    }
    if (this.#random() < 0.02) this.#hiding = this.#below(5);
    for (const { state } of this.#authority.all(Thing)) this.#truths.add(fingerprint(state));
  }

  #change(entity: Entity<ThingState>): void {
    const { state } = entity;
    if (state.serial % 3 === 0) state.x = (state.x + (state.serial % 17)) % 1001;
    const change = this.#below(60);
    if (change === 0) entity.despawn();
    else if (change === 1) entity.teleport();
    else if (change === 2) state.tags = [this.#below(10)];
    else if (change === 3) state.x = this.#below(1001);
    else if (change < 10) state.lit = !state.lit;
    else if (change < 20 && entity.is(Spinner)) Object.assign(entity.state, { speed: change, y: 9 * this.#random() });
  }

  #tick(): void {
    this.#authority.tick((this.#nowMs += TICK_MS));
    this.#replica.update(this.#nowMs);
    for (const view of this.#replica.all(Thing)) {
      ok(this.#truths.has(fingerprint(view.state)), 'a view shows a state that its entity never had');
      ok(view.state.serial === view.latest.serial, "a view took another entity's data");
    }
    this.#abusedReplica.update(this.#nowMs);
    // Encoding throws on a NaN, or on anything out of range.
    for (const view of this.#abusedReplica.all(Spinner)) SpinnerCheck.encode(view.state);
  }

  #deliverSome(ackChance: number): void {
    const { unreliable, handlers } = this.#server;
    while (unreliable.length > 0 && this.#random() < 0.75) {
      const at = this.#below(unreliable.length);
      const outgoing = unreliable[at]!;
      const fate = this.#random();
      if (fate > 0.15) unreliable.splice(at, 1);
      if (fate > 0.7) handlers.lost!(outgoing.token, this.#nowMs);
      if (fate < 0.8) this.#deliver(outgoing);
      this.#abuse(outgoing.payload);
    }
    if (this.#random() >= ackChance) return;
    while (this.#acks.length > 0 && this.#random() < 0.9) {
      const [token] = this.#acks.splice(this.#below(this.#acks.length), 1);
      handlers[this.#random() < 0.8 ? 'delivered' : 'lost']!(token, this.#nowMs);
    }
  }

  #deliver({ payload, token }: Outgoing): void {
    this.#receive(this.#abused, payload);
    if (this.#receive(this.#honest, payload)) this.#acks.push(token);
    else this.#server.handlers.lost!(token, this.#nowMs);
  }

  #abuse(payload: Uint8Array): void {
    // The honest replica must come out of these untouched.
    ok(!this.#receive(this.#honest, payload.subarray(0, this.#below(payload.length))), 'a cut snapshot was accepted');
    ok(!this.#receive(this.#honest, Uint8Array.of(...payload, 0)), 'a snapshot with a spare byte was accepted');
    for (let i = 0; i < 6; i++) this.#receive(this.#abused, mutate(payload, this.#random));
    this.#abused.handlers.receiveLarge!(mutate(payload, this.#random), {} as Transfer, this.#nowMs);
    this.inputs += 9;
  }

  #receive(stub: LaneStub, payload: Uint8Array): boolean {
    return stub.handlers.receive!(payload, this.#nowMs) === true;
  }
}

/** Runs snapshots through damage, and through schedules of loss, repeats, reordering and late acks. Throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  let done = 0;
  while (done < inputs) {
    const round = new Round(random);
    try {
      round.play();
      ok(round.inputs > 0, 'there were no snapshots to damage');
    } catch (cause) {
      throw new Error(`snapshot fuzz failed at seed ${seed}, after ${done + round.inputs} inputs`, { cause });
    }
    done += round.inputs;
  }
  return done;
}
