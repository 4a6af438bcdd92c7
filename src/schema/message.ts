import { checkBoolean, checkChoice, checkNumber } from '../base/index.js';
import { structCoder } from './composite-fields.js';
import { checkName, type Declaration, extendFields, fieldTerms } from './declaration.js';
import type { Fields, Values } from './field.js';
import { createSerialiser, type Serialiser } from './serialiser.js';

/**
 * How a message travels. `unreliable` may be lost or reordered; `latest` may be lost, and never follows a newer one;
 * `reliable` arrives once and in order; `large` is reliable, split into parts, and holds up nothing else.
 */
export type Channel = 'unreliable' | 'latest' | 'reliable' | 'large';

const CHANNELS: readonly Channel[] = ['unreliable', 'latest', 'reliable', 'large'];

/** How a declared message is sent. */
export interface MessageOptions {
  /** How it travels. The default is `reliable`. */
  readonly channel?: Channel;
  /** Its weight when a packet cannot hold everything, from 0.001 to 1000. The default is 1. */
  readonly priority?: number;
  /** Whether to deflate it, which is only for the `large` channel. The default is false. */
  readonly compress?: boolean;
}

/** A declared message whose values are `T`. It is also a field, so it can be nested in others. */
export interface Message<T = unknown> extends Declaration, Serialiser<T>, Required<MessageOptions> {
  /** Marks it as a message. */
  readonly kind: 'message';
}

/** A message as `defineMessage` returns it, which can be extended with more fields. */
export interface ExtendableMessage<F extends Fields> extends Message<Values<F>> {
  /** The fields that it was declared with. */
  readonly fields: F;
  /** A new message with these fields after this one's, and this one's options where none are given. */
  extend<More extends Fields>(name: string, fields: More, options?: MessageOptions): ExtendableMessage<F & More>;
}

/** A declared call, with its request and its result. */
export interface Rpc<Request = unknown, Result = unknown> extends Declaration {
  /** Marks it as a call. */
  readonly kind: 'rpc';
  /** Turns its requests into bytes and back. */
  readonly request: Serialiser<Request>;
  /** Turns its results into bytes and back. */
  readonly result: Serialiser<Result>;
  /** Its weight when a packet cannot hold everything. */
  readonly priority: number;
}

/** What `defineRpc` takes. */
export interface RpcOptions<Request extends Fields, Result extends Fields> {
  /** The fields that the caller sends. Without any, the request is `{}`. */
  readonly request?: Request;
  /** The fields that the handler gives back. Without any, the result is `{}`. */
  readonly result?: Result;
  /** Its weight when a packet cannot hold everything, from 0.001 to 1000. The default is 1. */
  readonly priority?: number;
}

/** Returns a declared priority, or the default. */
export function checkPriority(priority: number = 1): number {
  return checkNumber('priority', priority, 0.001, 1000);
}

/** Declares a message. Its serialiser and its TypeScript type follow from `fields`. */
export function defineMessage<F extends Fields>(
  name: string,
  fields: F,
  options: MessageOptions = {},
): ExtendableMessage<F> {
  const coder = structCoder(checkName(name), fields);
  const channel = checkChoice('channel', options.channel ?? 'reliable', CHANNELS);
  const priority = checkPriority(options.priority);
  const compress = checkBoolean('compress', options.compress ?? false);
  if (compress && channel !== 'large') throw new RangeError(`compress needs channel "large", got "${channel}"`);
  return {
    ...createSerialiser(name, coder, compress),
    kind: 'message',
    name,
    terms: [['channel', compress ? 'large, compressed' : channel], ...fieldTerms('field ', coder)],
    channel,
    priority,
    compress,
    fields,
    extend(newName, more, changes = {}) {
      const newChannel = changes.channel ?? channel;
      return defineMessage(newName, extendFields(name, fields, more), {
        channel: newChannel,
        priority: changes.priority ?? priority,
        compress: changes.compress ?? (compress && newChannel === 'large'),
      });
    },
  };
}

/** Declares a remote call. It travels reliably. */
export function defineRpc<Request extends Fields = {}, Result extends Fields = {}>(
  name: string,
  options: RpcOptions<Request, Result> = {},
): Rpc<Values<Request>, Values<Result>> {
  const request = structCoder(`${checkName(name)}.request`, options.request ?? ({} as Request));
  const result = structCoder(`${name}.result`, options.result ?? ({} as Result));
  return {
    kind: 'rpc',
    name,
    terms: [...fieldTerms('request field ', request), ...fieldTerms('result field ', result)],
    request: createSerialiser(`${name}.request`, request, false),
    result: createSerialiser(`${name}.result`, result, false),
    priority: checkPriority(options.priority),
  };
}
