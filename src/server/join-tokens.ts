import { createPublicKey, type KeyObject } from 'node:crypto';
import { errors, type JWTPayload, jwtVerify, SignJWT } from 'jose';
import { checkNumber, checkOptionNames, describe, type OptionNames } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { TEXT_BYTES } from '../hosted/index.js';

/** How the relay checks join tokens. Give `secret` or `publicKey`. */
export interface TokenOptions {
  /** At least 32 bytes, shared with whoever signs. For HS256, HS384 and HS512. */
  readonly secret?: string | Uint8Array;
  /** An RSA, EC or Ed25519 key in PEM, so that the relay can check tokens and cannot make them. */
  readonly publicKey?: string;
  /** When given, the `iss` claim must be this. */
  readonly issuer?: string;
  /** When given, the `aud` claim must include this. */
  readonly audience?: string;
}

/** What a join token says. */
export interface JoinTokenOptions extends Omit<TokenOptions, 'publicKey'> {
  /** The secret to sign with: the relay's `tokens.secret`, of at least 32 bytes. */
  readonly secret: string | Uint8Array;
  /** The account that it is for: the `sub` claim, which bans go by. */
  readonly user: string;
  /** The only room that it opens. Without it, any. */
  readonly room?: string;
  /** The player's name, in place of the one that the client asks for. */
  readonly name?: string;
  /** How long it can be used to join. A player who has joined stays. 10 minutes by default. */
  readonly lifetimeMs?: number;
}

/** Who a token is for, or why it is refused, in words for the player. */
export type TokenVerdict =
  | { readonly ok: true; readonly user: string; readonly name: string | undefined; readonly claims: JWTPayload }
  | { readonly ok: false; readonly reason: string };

const CHECK_OPTIONS: OptionNames<TokenOptions> = { secret: true, publicKey: true, issuer: true, audience: true };
const SIGN_OPTIONS: OptionNames<JoinTokenOptions> = {
  secret: true,
  user: true,
  room: true,
  name: true,
  issuer: true,
  audience: true,
  lifetimeMs: true,
};
const MIN_SECRET_BYTES = 32;
/** The signer's clock is not the relay's. */
const CLOCK_TOLERANCE_SECONDS = 5;

/** A copy, since the caller may wipe its own. */
function secretBytes(name: string, secret: unknown): Uint8Array {
  const bytes = Buffer.from(typeof secret === 'string' || secret instanceof Uint8Array ? secret : '');
  // The value stays out of the messages, which may end up in a log.
  if (bytes.includes('-----BEGIN ')) throw new RangeError(`${name} is a key in PEM, which is no shared secret`);
  if (bytes.length >= MIN_SECRET_BYTES) return bytes;
  throw new RangeError(`${name} must be a string or a Uint8Array of at least ${MIN_SECRET_BYTES} bytes`);
}

/** jose finds out that it cannot use a key only when a token comes, and then every token would be "not valid". */
function canVerify({ asymmetricKeyType: type, asymmetricKeyDetails: details = {} }: KeyObject): boolean {
  if (type === 'rsa') return (details.modulusLength ?? 0) >= 2048;
  return type === 'ed25519' || ['prime256v1', 'secp384r1', 'secp521r1'].includes(details.namedCurve ?? '');
}

function readKey({ secret, publicKey }: TokenOptions): Uint8Array | KeyObject {
  if (publicKey === undefined) return secretBytes('tokens.secret', secret);
  if (secret !== undefined) throw new TypeError('give tokens.secret or tokens.publicKey, not both');
  // Node would take a private key here, and derive the public one.
  if (String(publicKey).includes('PRIVATE KEY-----')) {
    throw new RangeError('tokens.publicKey is a private key; `openssl pkey -pubout` writes the public one');
  }
  let key: KeyObject;
  try {
    key = createPublicKey(publicKey);
  } catch (cause) {
    throw new RangeError('tokens.publicKey must be a public key in PEM', { cause });
  }
  if (canVerify(key)) return key;
  throw new RangeError('tokens.publicKey must be RSA of 2,048 bits or more, EC on P-256, P-384 or P-521, or Ed25519');
}

/** Signs a JWT that lets one account join. Call it on your own server: the secret must never reach a browser. */
export async function createJoinToken(options: JoinTokenOptions): Promise<string> {
  const key = secretBytes('secret', checkOptionNames('createJoinToken', options, SIGN_OPTIONS).secret);
  const { user, room, name, issuer, audience, lifetimeMs = 600_000 } = options;
  if (typeof user !== 'string' || user === '') {
    throw new TypeError(`user must be a string that is not empty, got ${describe(user)}`);
  }
  if (room !== undefined) checkText('room', room, TEXT_BYTES.room, 1);
  const exp = Math.ceil((Date.now() + checkNumber('lifetimeMs', lifetimeMs, 1000, 2 ** 41)) / 1000);
  const token = new SignJWT({ sub: user, room, name, iss: issuer, aud: audience, exp });
  return token.setProtectedHeader({ alg: 'HS256', typ: 'JWT' }).setIssuedAt().sign(key);
}

/** Checks a token for a room. jose takes only the algorithms that suit the key, and never `none`. */
export function createTokenCheck(
  options: TokenOptions,
): (token: string | undefined, room: string) => Promise<TokenVerdict> {
  const key = readKey(checkOptionNames('tokens', options, CHECK_OPTIONS));
  const { issuer, audience } = options;
  const rules = { issuer, audience, requiredClaims: ['exp', 'sub'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  const refuse = (reason: string): TokenVerdict => ({ ok: false, reason });
  return async (token, room) => {
    if (!token) return refuse('this relay needs a join token');
    try {
      const { payload: claims } = await jwtVerify(token, key, rules);
      const { sub: user, name } = claims;
      if (typeof user !== 'string' || user === '') return refuse('the join token has a wrong "sub" claim');
      if (claims.room !== undefined && claims.room !== room) return refuse('the join token is for another room');
      return { ok: true, user, name: typeof name === 'string' ? name : undefined, claims };
    } catch (error) {
      if (error instanceof errors.JWTExpired) return refuse('the join token has expired');
      if (!(error instanceof errors.JWTClaimValidationFailed)) return refuse('the join token is not valid');
      return refuse(`the join token has ${error.reason === 'missing' ? 'no' : 'a wrong'} "${error.claim}" claim`);
    }
  };
}
