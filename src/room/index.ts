export {
  avatarIdOfProp,
  type CellAnchor,
  cellOf,
  isCell,
  type MixedPublication,
  placeOf,
  type PoseFlow,
  type PropForm,
  type PropListener,
  type PropNews,
  type PropSource,
  type RoomProps,
  propOfAvatarId,
  propsOf,
  type PropTable,
  ROOM_LIMITS,
  type SharedProp,
} from '../avatar/index.js';
export { BROADCAST_VERSION, MAGIC, PLAIN, SEALED } from '../broadcast/index.js';
export * from './public.js';
