/** The most entries in each table of what peers have done: goodbyes, last poses, first holders of ids, and disputes. */
export const MAX_REMEMBERED = 8192;

/** Adds to a table that forgets its oldest entry when it is full. */
export function remember<Key, Value>(table: Map<Key, Value>, key: Key, value: Value): void {
  table.set(key, value);
  if (table.size > MAX_REMEMBERED) table.delete(table.keys().next().value!);
}
