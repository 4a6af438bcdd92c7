import type { Connection, Lane, Transfer } from 'posewire/net';
import { defineMessage, defineRpc, field } from 'posewire/schema';
import { noise, sha256 } from './payloads.js';

const serial = field.integer(0, 2 ** 30);
const Command = defineMessage('command', { serial, data: field.bytes(4000) });
const Effect = defineMessage('effect', { serial }, { channel: 'unreliable', priority: 5 });
const Aim = defineMessage('aim', { serial }, { channel: 'latest' });
const File = defineMessage('file', { serial, data: field.bytes(2 ** 21) }, { channel: 'large' });
const Echo = defineRpc('echo', { request: { serial }, result: { serial } });

/** What the connections under a `CheckedTraffic` must declare. */
export const TRAFFIC_DECLARATIONS = [Command, Effect, Aim, File, Echo];

/** Most commands are small, and every 50th needs several packets. */
const commandData = (number: number): Uint8Array => noise(number % 50 === 49 ? 3000 : number % 40, number);
/** The lane's receiver refuses these, and the sender must never hear that they were delivered. */
const isRefused = (number: number): boolean => number % 7 === 0;
/** How far back repeats of unreliable data are looked for. */
const MEMORY = 2 ** 14;

/** Sends every kind of traffic one way, and checks each promise of the connection as it arrives. */
export class CheckedTraffic {
  /** Broken promises, in words. */
  readonly faults: string[] = [];
  readonly sent = { commands: 0, effects: 0, aims: 0, payloads: 0, files: 0, calls: 0 };
  readonly arrived = { commands: 0, effects: 0, aims: 0, payloads: 0, files: 0, calls: 0 };
  readonly #sender: Connection;
  readonly #random: () => number;
  readonly #lane: Lane;
  /** The hashes of files that have neither arrived nor been cancelled. */
  readonly #hashes = new Map<number, string>();
  readonly #cancelled = new Set<number>();
  readonly #transfers = new Map<number, Transfer>();

  constructor(sender: Connection, receiver: Connection, laneId: number, random: () => number) {
    this.#sender = sender;
    this.#random = random;
    this.#checkMessages(receiver);
    this.#lane = this.#checkLane(receiver, laneId);
  }

  /** Whether everything reliable has arrived. */
  get settled(): boolean {
    return this.arrived.commands === this.sent.commands && this.#hashes.size + this.#transfers.size === 0;
  }

  get unfinishedFiles(): number {
    return this.#transfers.size;
  }

  /** Sends a random handful of small things. */
  tick(nowMs: number): void {
    const { sent } = this;
    const sender = this.#sender;
    while (this.#random() < 0.4) sender.send(Command, { serial: sent.commands, data: commandData(sent.commands++) });
    if (this.#random() < 0.5) sender.send(Effect, { serial: sent.effects++ });
    if (this.#random() < 0.5) sender.send(Aim, { serial: sent.aims++ });
    const payload = Buffer.alloc(24);
    payload.writeUInt32LE(sent.payloads);
    if (this.#lane.send(payload, nowMs, sent.payloads)) sent.payloads++;
    if (this.#random() < 0.02) this.#call(sent.calls++);
  }

  /** Starts a file. The smaller ones deflate well, and are sent so. */
  sendFile(bytes: number): void {
    const number = this.sent.files++;
    const compress = bytes < 2 ** 16;
    const data = compress ? noise(bytes, number).map((byte) => byte & 15) : noise(bytes, number);
    this.#hashes.set(number, sha256(data));
    const onProgress = ({ state, failure }: Transfer): void => {
      if (state !== 'active') this.#transfers.delete(number);
      if (state === 'failed') this.faults.push(`file ${number} failed: ${failure}`);
    };
    const transfer = this.#sender.transfer(File, { serial: number, data }, { compress, onProgress });
    if (transfer.state === 'active') this.#transfers.set(number, transfer);
  }

  /** Cancels the oldest unfinished file. */
  cancelFile(): void {
    const [number, transfer] = this.#transfers.entries().next().value ?? [];
    if (number === undefined) return;
    if (this.#hashes.delete(number)) this.#cancelled.add(number);
    transfer!.cancel();
  }

  #call(number: number): void {
    this.#sender.call(Echo, { serial: number }, { timeoutMs: Infinity }).then(
      (result) => (result.serial === number ? this.arrived.calls++ : this.faults.push(`call ${number}: wrong result`)),
      (error: Error) => this.faults.push(`call ${number}: ${error.message}`),
    );
  }

  #checkMessages(receiver: Connection): void {
    const { arrived, faults } = this;
    const seenEffects = new Int32Array(MEMORY).fill(-1);
    let newestAim = -1;
    receiver.onMessage(Command, ({ serial: number, data }) => {
      if (number !== arrived.commands) faults.push(`command ${number} came in place of ${arrived.commands}`);
      else if (Buffer.compare(data, commandData(number)) !== 0) faults.push(`command ${number} is damaged`);
      arrived.commands++;
    });
    receiver.onMessage(Effect, ({ serial: number }) => {
      if (seenEffects[number % MEMORY] === number) faults.push(`effect ${number} came twice`);
      seenEffects[number % MEMORY] = number;
      arrived.effects++;
    });
    receiver.onMessage(Aim, ({ serial: number }) => {
      if (number <= newestAim) faults.push(`aim ${number} came after ${newestAim}`);
      newestAim = number;
      arrived.aims++;
    });
    receiver.onMessage(File, ({ serial: number, data }) => {
      // A cancel can cross with the last parts.
      if (this.#cancelled.delete(number)) return;
      if (this.#hashes.get(number) !== sha256(data)) faults.push(`file ${number} is damaged, or came twice`);
      this.#hashes.delete(number);
      arrived.files++;
    });
    receiver.handle(Echo, (request) => request);
  }

  #checkLane(receiver: Connection, laneId: number): Lane {
    const seen = new Int32Array(MEMORY).fill(-1);
    const sentOnDatagrams = !this.#sender.ordered;
    receiver.openLane(laneId, 'payloads', {
      receive: (payload) => {
        const number = payload.length >= 4 ? Buffer.from(payload).readUInt32LE() : 0;
        if (seen[number % MEMORY] === number) this.faults.push(`payload ${number} came twice`);
        seen[number % MEMORY] = number;
        this.arrived.payloads++;
        return !isRefused(number);
      },
    });
    return this.#sender.openLane(laneId, 'payloads', {
      delivered: (token) => {
        const number = token as number;
        const accepted = seen[number % MEMORY] === number && !isRefused(number);
        if (sentOnDatagrams && !accepted) this.faults.push(`payload ${number} was acknowledged but not accepted`);
      },
    });
  }
}
