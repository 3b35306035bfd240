import { existsSync, readFileSync } from 'node:fs';
import { addressFileOf, localAdminKey } from '@belay/config';
import { FileInUse } from '@belay/store';
import { startEmbedded } from './platforms.ts';

export interface ProgramRuntime {
  url: string;
  key: string;
  stop(): Promise<void>;
}

/**
 * The embedded runtime for a user's program, on a free port that the CLI finds in the data folder.
 * If `belay dev` has that folder, the program uses it instead.
 */
export async function startInProgram({
  data,
  config,
}: {
  data: string;
  config?: string | object;
}): Promise<ProgramRuntime> {
  const { key } = localAdminKey(data);
  try {
    const { url, stop } = await startEmbedded({
      dataFolder: data,
      configFile: config ?? ['belay.yaml'].find((file) => existsSync(file)),
      port: 0,
      adminKey: key,
      logLevel: process.env.BELAY_LOG_LEVEL ?? 'warn',
    });
    return { url, key, stop };
  } catch (error) {
    // The other runtime would not have this program's own config.
    if (
      !((error as Error).cause instanceof FileInUse) ||
      config ||
      !existsSync(addressFileOf(data))
    )
      throw error;
    return {
      url: readFileSync(addressFileOf(data), 'utf8').trim(),
      key,
      stop: async () => undefined,
    };
  }
}
