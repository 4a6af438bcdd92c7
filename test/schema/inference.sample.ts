// Compiled, never run. Each @ts-expect-error fails the compile if the line below it is allowed.
import { defineMessage, defineRpc, field, type Infer, type Message } from 'posewire/schema';
import { type Authority, defineEntity, type EntityView, type Replica } from 'posewire/state';
import { Quaternion, Vector3 } from 'three';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const same = <A, B>(proof: Same<A, B>): unknown => proof;

const Hit = defineMessage('hit', {
  at: field.vector3(field.float16()),
  weapon: field.enum(['bow', 'axe']),
  note: field.optional(field.string(20)),
  parts: field.array(field.struct({ on: field.boolean(), data: field.bytes(4) }), 3),
});
type HitValue = {
  at: { x: number; y: number; z: number };
  weapon: 'bow' | 'axe';
  parts: { on: boolean; data: Uint8Array }[];
  note?: string | undefined;
};
same<Infer<typeof Hit>, HitValue>(true);

const Turn = Hit.extend('turn', { by: field.quaternion() });
same<keyof Infer<typeof Turn>, keyof HitValue | 'by'>(true);
Turn.encode({ at: new Vector3(), weapon: 'axe', parts: [], by: new Quaternion() });
// @ts-expect-error not one of the choices
Hit.encode({ at: new Vector3(), weapon: 'gun', parts: [] });
// @ts-expect-error the added field is missing
Turn.encode({ at: new Vector3(), weapon: 'axe', parts: [] });

const decoded = Hit.decode(new Uint8Array());
// @ts-expect-error there is no value until ok is checked
void decoded.value;
if (decoded.ok) same<typeof decoded.value, HitValue>(true);

const Buy = defineRpc('buy', { request: { count: field.integer(1, 9) } });
same<Infer<typeof Buy.request>, { count: number }>(true);
export const everyMessage: Message[] = [Hit, Turn];

const Ball = defineEntity('ball', { x: field.float32() });
const Bomb = Ball.extend('bomb', { lit: field.boolean() });
export function play(authority: Authority, replica: Replica, view: EntityView): void {
  const { state } = authority.spawn(Bomb, { x: 0, lit: true });
  same<typeof state, { x: number; lit: boolean }>(true);
  // @ts-expect-error a bomb needs its own field too
  authority.spawn(Bomb, { x: 0 });
  // @ts-expect-error nothing is known of a view's state until its type is
  void view.state.x;
  if (view.is(Bomb)) same<typeof view.state.lit, boolean>(true);
  // @ts-expect-error views are read only
  replica.all(Ball)[0]!.state.x = 1;
  authority.onCommand(Hit, (hit) => same<typeof hit, HitValue>(true));
  // @ts-expect-error a command must fit its message
  replica.command(Hit, { weapon: 'bow' });
}
