import { type Publication, Publisher, type PublishOptions, RoomCore } from '../../avatar/index.js';
import { avatarIdOf, decodeRecord, HOST_PEER, Uplink } from '../../hosted/index.js';
import type { Rig } from '../../pose/index.js';
import { AvatarIntake, type IntakeRoom } from './avatar-intake.js';

/** The avatars that the game animates on the host. They are published as a client's are, with no link between. */
export class HostAvatars {
  readonly #publisher: Publisher;
  readonly #uplink: Uplink;
  readonly #intake: AvatarIntake;

  constructor(room: IntakeRoom) {
    const { settings, faults, loop } = room.services;
    const core = new RoomCore();
    const idOf = (slot: number): string => avatarIdOf(`${HOST_PEER}-${settings.node}`, slot);
    core.events.on('error', faults.report);
    const publisher = new Publisher({
      core,
      peer: HOST_PEER,
      delivery: 'ordered',
      clipWaitMs: Infinity,
      canSend: () => true,
      firstSlot: 0,
      idOf,
    });
    this.#publisher = publisher;
    this.#intake = new AvatarIntake(room, {
      local: true,
      identify: ({ slot }) => ({ id: idOf(slot), peer: HOST_PEER }),
      avatarsOf: () => undefined,
      reject: (slot, { code, reason }) =>
        core.report(code, `avatar ${publisher.reject(slot, loop.nowMs)} is not shown: ${reason}`),
      sendRecord: (record) => this.#uplink.takeRecord(decodeRecord(record)!),
    });
    const { receiver } = this.#intake;
    this.#uplink = new Uplink(publisher, {
      bundleBytes: Infinity,
      sendRecord: (record) => receiver.takeRecord(decodeRecord(record)!, loop.nowMs),
      sendBundle: (bundle) => receiver.takeBundle(bundle, loop.nowMs),
    });
  }

  publish(rig: Rig, options?: PublishOptions): Publication {
    return this.#publisher.publish(rig, options);
  }

  /** Takes the poses that the game has sent into the room. */
  update(nowMs: number): void {
    this.#uplink.send(nowMs);
    this.#intake.update(nowMs);
  }

  close(): void {
    this.#publisher.unpublishAll();
    this.#intake.receiver.clear();
  }
}
