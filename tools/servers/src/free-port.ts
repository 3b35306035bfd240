import { randomInt } from 'node:crypto';
import getPort from 'get-port';

/** From below the range that outgoing connections use, so that it stays free over a restart. */
export function freePort(): Promise<number> {
  const candidates = Array.from({ length: 50 }, () => randomInt(20_000, 32_000));
  return getPort({ host: '127.0.0.1', port: candidates });
}
