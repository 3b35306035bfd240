import { BelayError, Id } from '@belay/messages';
import type { Key } from '@belay/store';

// A call's token names its row, which alone can check the secret.

const PREFIX = 'belay_call';

export type CallToken = Key & { secret: string };

export const writeCallToken = ({ tenant, id, secret }: CallToken): string =>
  [PREFIX, Buffer.from(`${tenant}/${id}`).toString('base64url'), secret].join('.');

export const badCallToken = (): BelayError =>
  new BelayError(
    'unauthenticated',
    'Send the token that came with the call, as "Authorization: Bearer TOKEN".',
  );

export function readCallToken(token: string): CallToken {
  const [prefix, key = '', secret] = token.split('.');
  const [tenant = '', id = ''] = Buffer.from(key, 'base64url').toString().split('/');
  if (prefix !== PREFIX || !secret || ![tenant, id].every((one) => Id.safeParse(one).success))
    throw badCallToken();
  return { tenant, id, secret };
}
