/**
 * A view of the bytes of an ArrayBuffer or of any view of one, and undefined for anything else. A buffer is known by
 * its tag and not by its class, because one that comes from a frame or a test runner has the class of another realm.
 */
export function viewOfBytes(data: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const isBuffer = Object.prototype.toString.call(data).endsWith('ArrayBuffer]');
  return isBuffer ? new Uint8Array(data as ArrayBuffer) : undefined;
}
