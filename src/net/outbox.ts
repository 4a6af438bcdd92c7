import type { Message } from '../schema/index.js';
import type { Transfer, TransferOptions } from './connection.js';
import type { Context } from './context.js';
import { MessageQueue } from './message-queue.js';
import { OutgoingTransfers } from './outgoing-transfers.js';
import { Packer } from './packer.js';
import type { Path } from './path.js';
import { RecordQueue } from './record-queue.js';
import type { Routes } from './routes.js';
import { checkMessageSize } from './settings.js';

/** All that waits to be sent, and when it leaves. */
export class Outbox {
  readonly records: RecordQueue;
  readonly transfers: OutgoingTransfers;
  readonly #context: Context;
  readonly #routes: Routes;
  readonly #packer: Packer;
  readonly #queues = new Map<number, MessageQueue>();

  constructor(context: Context, routes: Routes) {
    this.#context = context;
    this.#routes = routes;
    this.#packer = new Packer(context, routes);
    this.records = new RecordQueue(context, this.#packer);
    this.transfers = new OutgoingTransfers(context, this.#packer);
  }

  get deadlineMs(): number {
    return Math.min(this.#packer.deadlineMs, this.#routes.deadlineMs, this.#stallAtMs);
  }

  /** How many bytes of lane payloads may be sent now. */
  get allowance(): number {
    const { state, budget, nowMs } = this.#context;
    if (state !== 'open' || this.#routes.isStalled) return 0;
    budget.refill(nowMs);
    return Math.max(0, Math.floor(Math.min(budget.lanes.tokens, this.#routes.fast.pollBufferRoom())));
  }

  send(address: number, message: Message, value: unknown): void {
    const context = this.#context;
    if (message.channel === 'large') {
      // Nobody holds this transfer, so nobody would see it fail.
      const onProgress = ({ failure }: Transfer): void => {
        if (failure !== undefined && context.accepting) context.fail('overflow', failure);
      };
      this.transfer(address, message, value, { onProgress });
      return;
    }
    const payload = message.encode(value);
    checkMessageSize(message, payload, message.channel === 'reliable' ? undefined : context.maxPayloadBytes);
    if (message.channel === 'reliable') this.records.push(address, payload, message.priority, context.meter.reliable);
    else if (context.accepting) {
      let queue = this.#queues.get(address);
      if (!queue) this.#queues.set(address, (queue = new MessageQueue(context, message, address)));
      const replaces = message.channel === 'latest' && queue.ready;
      queue.push(payload);
      this.#packer.wake(queue, replaces ? 0 : payload.length + 3, context.limits.poolMs);
    }
  }

  transfer(address: number, message: Message, value: unknown, options: TransferOptions): Transfer {
    if (message.channel !== 'large') {
      throw new RangeError(`message ${message.name} must be declared with channel "large", not "${message.channel}"`);
    }
    const { priority = message.priority, compress = message.compress } = options;
    return this.transfers.start(address, message.name, message.encode(value), { ...options, priority, compress });
  }

  /** The path whose open packet has room for a lane payload; undefined when none may be sent now. */
  reserve(payloadBytes: number): Path | undefined {
    if (this.allowance === 0) return undefined;
    // Messages that were queued first go first, so that a payload does not overtake what explains it.
    this.#packer.pack('messages');
    const path = this.#routes.fast;
    while (payloadBytes > path.spareBytes) path.seal();
    path.sealByMs = Math.min(path.sealByMs, this.#context.nowMs + this.#context.limits.poolMs);
    return path;
  }

  /** Sends what is due, and with `flush` all that the rate allows. */
  pump(flush: boolean): void {
    const context = this.#context;
    const paths = this.#routes.all;
    if (this.#routes.main.isClogged()) {
      return context.fail('stalled', `the link's buffer stayed full for ${context.limits.stallMs} ms`);
    }
    context.budget.refill(context.nowMs);
    for (const path of paths) path.report();
    this.#routes.choose();
    this.#packer.pack('all');
    for (const path of paths) {
      if (context.state === 'closed') return;
      if (path.frameBytes > 0 && (flush || context.nowMs >= path.sealByMs)) path.seal();
      // Also when a long ack did not fit beside the data.
      if (path.link && context.nowMs >= path.controlDueMs) path.seal();
      path.report();
    }
    this.records.sender.watch();
    this.transfers.sender.watch();
    if (context.nowMs >= this.#stallAtMs) {
      context.fail('stalled', `reliable data made no progress for ${context.limits.stallMs} ms`);
    }
  }

  /** Hands an ordered link every waiting message, whatever the rate, because no later update will. */
  drain(): void {
    const { main, all } = this.#routes;
    do {
      this.#packer.pack(main.ordered ? 'last-messages' : 'messages');
      for (const path of all) if (path.frameBytes > 0) path.seal();
      main.report();
    } while (main.ordered && this.records.sender.ready);
  }

  clear(reason: string): void {
    this.#packer.clear();
    this.#queues.clear();
    this.records.clear();
    this.transfers.failAll(reason);
  }

  get #stallAtMs(): number {
    return Math.min(this.records.sender.stallAtMs, this.transfers.sender.stallAtMs);
  }
}
