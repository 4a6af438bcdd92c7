import {
  type AvatarIdentity,
  type AvatarStream,
  Receiver,
  type ReceiverPolicy,
  type StreamSink,
} from '../avatar/index.js';
import { decodeBundle } from './bundle.js';
import type { RoomRecord } from './records.js';

/** What a hosted room's framing adds to a receiver's policy. */
export interface HostedPolicy<Sink extends StreamSink> extends ReceiverPolicy<Sink> {
  /** Whether the sender is a host, which may have several encoders for one avatar. */
  readonly isFromHost: boolean;
  /** Whose the avatar of a record is. Undefined when its sender may not describe it. */
  identify(record: RoomRecord<'describe'>): AvatarIdentity | undefined;
  /** Hears of each bundle's own time, before its poses are taken. */
  onBundle?(wireTime: number, nowMs: number): void;
  /** Whether an avatar that could not decode its pose is no reason to refuse the bundle. */
  isExcused?(stream: AvatarStream<Sink>): boolean;
}

/** A receiver that reads records and bundles: at a client, at a host, and between nodes. */
export class HostedReceiver<Sink extends StreamSink> extends Receiver<Sink, HostedPolicy<Sink>> {
  /** Takes a record if it is about avatars, and says whether it was. */
  takeRecord(record: RoomRecord, nowMs: number): boolean {
    if (record.kind === 'resource') this.takePart(record.part, nowMs);
    else if (record.kind === 'remove') this.remove(record.slot);
    else if (record.kind === 'event') this.takeEvent(record.slot, record.event, nowMs);
    else if (record.kind === 'poses') this.takeBundle(record.bundle, nowMs);
    else if (record.kind === 'describe') {
      const identity = this.policy.identify(record);
      if (identity) this.takeDescription(record.slot, identity, record.description, nowMs);
      else this.room.refuse('unexpected');
      this.streams.get(record.slot)?.sink.countBytes?.(record.description.length);
    } else return false;
    return true;
  }

  /** Takes a bundle of poses, and says whether to acknowledge it. */
  takeBundle(bytes: Uint8Array, nowMs: number): boolean {
    const bundle = decodeBundle(bytes);
    if (!bundle) {
      this.room.refuse('malformed');
      return false;
    }
    this.policy.onBundle?.(bundle.wireTime, nowMs);
    let isAccepted = true;
    for (const { slot, pose, bytes: size } of bundle.entries) {
      const stream = this.streams.get(slot);
      if (!stream || (!pose && !this.policy.isFromHost)) this.room.refuse('undescribed');
      else if (!pose) stream.frames?.clear();
      else if (!this.takePose(slot, stream, pose, nowMs) && !this.policy.isExcused?.(stream)) isAccepted = false;
      stream?.sink.countBytes?.(size);
    }
    return isAccepted;
  }
}
