/**
 * Gives an object that a game will hold a tag of its own. Vue's reactive state wraps only plain objects in a Proxy,
 * through which private fields cannot be reached. Classes set `Symbol.toStringTag` themselves, for the same reason.
 */
export function tagged<T extends object>(tag: string, object: T): T {
  return Object.defineProperty(object, Symbol.toStringTag, { value: tag });
}
