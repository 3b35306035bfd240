import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigError } from './errors.ts';

function usable(key: string, source: string): string {
  if (/^[!-~]+$/.test(key)) return key;
  throw new ConfigError(
    `${source} must hold a key of ASCII characters, with no spaces. Fix or remove it.`,
  );
}

export function adminKeyFromEnvironment(): string | undefined {
  const key = process.env.BELAY_ADMIN_KEY?.trim();
  return key ? usable(key, 'BELAY_ADMIN_KEY') : undefined;
}

/** For a laptop: `BELAY_ADMIN_KEY`, or else a key that is made once and kept in `file`. */
export function localAdminKey(dataFolder: string): { key: string; file?: string } {
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  const given = adminKeyFromEnvironment();
  if (given) return { key: given };

  const file = join(dataFolder, 'admin.key');
  if (!existsSync(file)) {
    writeFileSync(file, `belay_${randomBytes(24).toString('base64url')}\n`, { mode: 0o600 });
  }
  return { key: usable(readFileSync(file, 'utf8').trim(), file), file };
}
