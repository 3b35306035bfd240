import { createHmac, randomBytes } from 'node:crypto';

const BYTES = 24;

const secretOf = (bytes: Buffer): string => `belay_${bytes.toString('base64url', 0, BYTES)}`;

export const randomSecret = (): string => secretOf(randomBytes(BYTES));

/**
 * A repeated request must get the same secret, which is stored nowhere. So it derives from two
 * things that only its maker has, and that are not stored either: the credential and the request's id.
 */
export function secretFor(credential: string, tenant: string, requestId: string): string {
  return secretOf(createHmac('sha256', credential).update(`key ${tenant} ${requestId}`).digest());
}
