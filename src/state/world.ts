import { describe, Queue } from '../base/index.js';
import { type CellValue, quantise, sameCellValue } from '../schema/index.js';
import { type EntityType, isOfType } from './entity-type.js';
import type { Sendable } from './snapshot-writer.js';
import { type Layout, TELEPORT_CYCLE, type WorldSchema } from './world-schema.js';

/** An entity at its authority. */
export interface Entity<T = unknown> {
  /** A small number that its views share. It is used again some time after the entity has despawned. */
  readonly id: number;
  /** The type that it was spawned with. */
  readonly type: EntityType;
  /** The object given to `spawn`. Change it or replace it: each tick reads it. */
  state: T;
  /** True until it is despawned. */
  readonly alive: boolean;
  /** Whether it is of `type`, or of a type that extends it. */
  is<U>(type: EntityType<U>): this is Entity<U>;
  /** Makes views jump to its next state, and not glide there. */
  teleport(): void;
  /** Removes it. Does nothing the second time. */
  despawn(): void;
}

/** An entity, and what the last tick made of it. */
export class WorldEntity<T = unknown> implements Entity<T>, Sendable {
  readonly [Symbol.toStringTag] = 'Entity';
  readonly id: number;
  readonly layout: Layout;
  state: T;
  alive = true;
  /** A new array is made at every change, even one back to earlier values. So the same array means no change. */
  values: readonly CellValue[];
  woke = false;
  #changed = true;
  #teleports = 0;
  readonly #onDespawn: (entity: WorldEntity) => void;

  constructor(id: number, layout: Layout, state: T, onDespawn: (entity: WorldEntity) => void) {
    this.id = id;
    this.layout = layout;
    this.state = state;
    this.#onDespawn = onDespawn;
    this.values = this.#quantise();
  }

  get type(): EntityType {
    return this.layout.type;
  }

  is<U>(type: EntityType<U>): this is Entity<U> {
    return isOfType(this.type, type);
  }

  teleport(): void {
    this.#teleports = ((this.values.at(-1) as number) + 1) % TELEPORT_CYCLE;
  }

  despawn(): void {
    if (!this.alive) return;
    this.alive = false;
    this.#onDespawn(this);
  }

  /** Reads `state`. When that throws, the last good values stand. */
  capture(): void {
    this.woke = false;
    const values = this.#quantise();
    const changed = !sameCellValue(values, this.values);
    if (changed) this.values = values;
    this.woke = changed && !this.#changed;
    this.#changed = changed;
  }

  #quantise(): CellValue[] {
    const values = quantise(this.layout.coder, this.type.name, this.state);
    values.push(this.#teleports);
    return values;
  }
}

/** The entities of an authority, and their ids. */
export class World {
  readonly entities = new Map<number, WorldEntity>();
  /** The entities as of the last `capture`, by id. Spawns and despawns since then do not show here. */
  readonly captured: (WorldEntity | undefined)[] = [];
  readonly #maxEntities: number;
  readonly #layouts: ReadonlyMap<EntityType, Layout>;
  /** Free ids, the longest free first, with the tick at which each was freed. */
  readonly #freed = new Queue<{ readonly id: number; readonly tick: number }>();
  readonly #restTicks: number;
  #idCount = 0;
  #tick = 0;

  /** A freed id stays unused for `restTicks` if others are free, so a late command does not hit the wrong entity. */
  constructor(schema: WorldSchema, restTicks: number) {
    this.#maxEntities = schema.maxEntities;
    this.#layouts = new Map(schema.layouts.map((layout) => [layout.type, layout]));
    this.#restTicks = restTicks;
  }

  get tick(): number {
    return this.#tick;
  }

  spawn<T>(type: EntityType<T>, state: T): Entity<T> {
    const layout = this.#layouts.get(type);
    if (!layout) throw new RangeError(`type must be one of the authority's types, got ${describe(type?.name ?? type)}`);
    const entity = new WorldEntity(this.#nextId(), layout, state, this.#remove);
    // Only now is the id taken, since a state that does not fit has thrown.
    if (entity.id === this.#idCount) this.#idCount++;
    else this.#freed.shift();
    this.entities.set(entity.id, entity);
    return entity;
  }

  /** Advances a tick and reads every state. One that does not fit its fields goes to `onError`, and stops no other. */
  capture(onError: (error: unknown) => void): void {
    this.#tick++;
    for (let id = 0; id < this.#idCount; id++) {
      const entity = this.entities.get(id);
      this.captured[id] = entity;
      try {
        entity?.capture();
      } catch (error) {
        onError(error);
      }
    }
  }

  #nextId(): number {
    const oldest = this.#freed.at(0);
    const exhausted = this.#idCount === this.#maxEntities;
    if (oldest && (exhausted || this.#tick - oldest.tick >= this.#restTicks)) return oldest.id;
    if (exhausted) throw new RangeError(`cannot spawn more than maxEntities, which is ${this.#maxEntities}`);
    return this.#idCount;
  }

  readonly #remove = (entity: WorldEntity): void => {
    this.entities.delete(entity.id);
    this.#freed.push({ id: entity.id, tick: this.#tick });
  };
}
