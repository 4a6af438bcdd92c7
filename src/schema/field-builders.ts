import { array, optional, stepped, struct, vector2, vector3 } from './composite-fields.js';
import { boolean, bytes, enumeration, string } from './discrete-fields.js';
import { angle, float, float16, float32, float64, integer } from './number-fields.js';
import { quaternion } from './quaternion-field.js';

/** The kinds of field that messages, calls and entities are declared with. */
export const field = {
  boolean,
  integer,
  float,
  float16,
  float32,
  float64,
  angle,
  vector2,
  vector3,
  quaternion,
  /** One of a list of strings, sent as its index. */
  enum: enumeration,
  string,
  bytes,
  array,
  optional,
  struct,
  stepped,
} as const;
