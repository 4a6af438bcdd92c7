import { explain } from '../base/index.js';
import { watchForMangledPackets } from './mangled-packets.js';
import { oncePerCode, type Report } from './report.js';

/** The most messages, and bytes, that may wait behind a Blob that is being read. Any more are dropped. */
export const INBOX_LIMITS = { messages: 4096, bytes: 16 * 2 ** 20 } as const;

type From = string | number | undefined;

/**
 * Makes `sync.receive`. It takes whatever a socket delivers, and hands on the bytes in it, in the order in which they
 * came. `deliver` returns false for bytes that are not a posewire packet.
 */
export function createInbox(
  deliver: (bytes: Uint8Array, from: From) => unknown,
  report: Report,
): (data: unknown, from: unknown) => void {
  let last: Promise<unknown> = Promise.resolve();
  let messages = 0;
  let bytes = 0;
  const reportOnce = oncePerCode(report);
  const inspect = watchForMangledPackets((cause) => reportOnce('bad-data', cause));
  const hand = (view: Uint8Array, from: From): void => void (deliver(view, from) === false && inspect(view));
  const onUnread = (error: unknown): undefined => {
    reportOnce('bad-data', `a Blob could not be read, so its packet was lost: ${explain(error)}`, error);
  };
  return (data, given) => {
    const from = typeof given === 'string' || typeof given === 'number' ? given : undefined;
    // If `receive` is itself a `ws` listener, its second argument is the `isBinary` flag, which is no mistake.
    if (given && given !== from && given !== true) {
      reportOnce('bad-from', `from must be a string or a number, so this ${typeof given} protects nobody's avatars`);
    }
    const blob = typeof (data as Blob | undefined)?.arrayBuffer === 'function' ? (data as Blob) : undefined;
    const view = blob ? undefined : viewOf(data);
    if (view && messages === 0) return hand(view, from);
    const size = blob?.size ?? view?.length;
    if (size === undefined) {
      if (isMessageEvent(data)) reportOnce('bad-data', 'receive was given a MessageEvent: pass its data');
      else inspect(data);
      return;
    }
    if (messages >= INBOX_LIMITS.messages || bytes + size > INBOX_LIMITS.bytes) {
      reportOnce('inbox-full', "Blobs came faster than they were read: set binaryType to 'arraybuffer'");
      return;
    }
    messages++;
    bytes += size;
    // A Blob is read at once, without waiting for those ahead. A view is copied, since the socket may reuse its buffer.
    const read = blob ? blob.arrayBuffer().then(viewOf, onUnread) : new Uint8Array(view!);
    last = last.then(async () => {
      const ready = await read;
      messages--;
      bytes -= size;
      if (ready) hand(ready, from);
    });
  };
}

/** It goes by shape, since `ws` has a class of its own. */
function isMessageEvent(data: unknown): boolean {
  const event = data as Partial<MessageEvent> | undefined;
  return event?.type === 'message' && typeof event.target?.addEventListener === 'function';
}

/** It goes by tag and not by class, since a buffer from a worker, a frame or a test runner has another realm's. */
function viewOf(data: unknown): Uint8Array | undefined {
  if (data instanceof Uint8Array) return data.length > 0 ? data : undefined;
  if (ArrayBuffer.isView(data))
    return data.buffer.byteLength ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : undefined;
  const isBuffer =
    Object.prototype.toString.call(data).endsWith('ArrayBuffer]') && (data as ArrayBuffer).byteLength > 0;
  return isBuffer ? new Uint8Array(data as ArrayBuffer) : undefined;
}
