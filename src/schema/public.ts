export type { Declaration } from './declaration.js';
export type { Field, Fields, Infer, Values } from './field.js';
export { field } from './field-builders.js';
export {
  type Channel,
  defineMessage,
  defineRpc,
  type ExtendableMessage,
  type Message,
  type MessageOptions,
  type Rpc,
  type RpcOptions,
} from './message.js';
export type { QuaternionValue } from './quaternion-field.js';
export type { Decoded, Serialiser } from './serialiser.js';
