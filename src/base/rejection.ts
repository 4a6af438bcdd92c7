/**
 * Treats a game's async function as if it had thrown: if `result` is a promise, its rejection goes to `onError` and is
 * not left unhandled. Says whether it was a promise.
 */
export function catchRejection(result: unknown, onError: (error: unknown) => void): boolean {
  const isPromise = typeof (result as PromiseLike<unknown> | undefined)?.then === 'function';
  if (isPromise) (result as PromiseLike<unknown>).then(undefined, onError);
  return isPromise;
}
