import { digest } from '@belay/store';

// Anyone can test a guess against a plain hash. So whatever the ledger counts for one user, order or
// other key lies under a hash with the tenant's secret, and can outlive an erasure as it is.

const PLAIN_COUNTER = /^(budget\.\d+\.\w+\.|limit_|once_)([0-9a-f]{32})$/;
const ALIAS = /^erased:([0-9a-f]{32})$/;

const hashOf = (text: string): string => digest(text).slice(0, 32);
const keyed = (secret: string, hash: string): string => hashOf(`${secret} ${hash}`);

/** The id under which a counter is stored. Books that have no secret yet use the plain one. */
export function keyedCounter(secret: string | undefined, id: string): string {
  const [, kind, hash] = PLAIN_COUNTER.exec(id) ?? [];
  return secret && hash ? `${kind}k${keyed(secret, hash)}` : id;
}

export const isAlias = (user: string): boolean => ALIAS.test(user);

/** What stands for a user's name once that is erased. */
export const aliasOf = (secret: string, user: string): string =>
  isAlias(user) ? user : `erased:${keyed(secret, hashOf(user))}`;

/** A user's part of a counter's id. A name and its alias come to the same stored id. */
export function userInCounter(user: string): string {
  const [, hash] = ALIAS.exec(user) ?? [];
  return hash ? `k${hash}` : hashOf(user);
}
