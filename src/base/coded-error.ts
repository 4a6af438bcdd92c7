/** An error whose `code` says what went wrong, for a program to go by. */
export function codedError(code: string, message: string, cause?: unknown): Error & { readonly code: string } {
  return Object.assign(new Error(message, cause === undefined ? {} : { cause }), { code });
}
