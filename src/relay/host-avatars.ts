import type { Rig } from '../pose/index.js';
import {
  type AvatarSink,
  avatarIdOf,
  decodeRecord,
  OwnAvatars,
  type Publication,
  type PublishOptions,
  RoomCore,
} from '../room/index.js';
import { AvatarIntake } from './avatar-intake.js';
import type { AvatarTable } from './avatar-table.js';

/** The `peer` of the avatars that a host animates. */
export const HOST_PEER = 'host';

/** The avatars that the game animates on the host. They are published as a client's are, with no link between. */
export class HostAvatars {
  readonly #own: OwnAvatars;
  readonly #intake: AvatarIntake;
  readonly #sink: AvatarSink;

  constructor(table: AvatarTable) {
    const { context } = table;
    const core = new RoomCore();
    const prefix = `${HOST_PEER}-${context.node}`;
    core.events.on('error', (error) => context.fault(error));
    const own = (this.#own = new OwnAvatars(
      { core, peer: HOST_PEER, delivery: 'ordered', canSend: () => true },
      prefix,
    ));
    const intake = (this.#intake = new AvatarIntake(table, {
      local: true,
      identify: ({ slot }) => ({ id: avatarIdOf(prefix, slot), peer: HOST_PEER }),
      reject: (slot, { code, reason }) =>
        core.report(code, `avatar ${own.reject(slot, context.nowMs)} is not shown: ${reason}`),
      askForKeyframe: (slot) => own.refresh(slot),
    }));
    this.#sink = {
      bundleBytes: Infinity,
      sendRecord: (record) => intake.takeRecord(decodeRecord(record)!),
      sendBundle: (bundle) => intake.takeBundle(bundle),
    };
  }

  publish(rig: Rig, options?: PublishOptions): Publication {
    return this.#own.publish(rig, options);
  }

  /** Takes the poses that the game has sent into the room. */
  update(nowMs: number): void {
    this.#own.moveTo(this.#sink, nowMs);
    this.#intake.update(nowMs);
  }

  close(): void {
    this.#own.unpublishAll();
    this.#intake.clear();
  }
}
