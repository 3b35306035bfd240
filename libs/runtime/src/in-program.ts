import { existsSync, readFileSync } from 'node:fs';
import { addressFileOf, localAdminKey } from '@belay/config';
import { FileInUse } from '@belay/store';
import { startEmbedded } from './platforms.ts';

export interface ProgramRuntime {
  url: string;
  key: string;
  /** Whether no service has a message left to handle. Absent if another process has the folder. */
  isIdle?(): boolean;
  stop(): Promise<void>;
}

/**
 * The embedded runtime for a user's program, on a free port that the CLI finds in the data folder.
 * If `belay dev` has that folder, the program uses it instead.
 */
export async function startInProgram({
  data,
  config,
  savesAgentFiles,
}: {
  data: string;
  config?: string | object;
  savesAgentFiles?: boolean;
}): Promise<ProgramRuntime> {
  const { key } = localAdminKey(data);
  try {
    const { url, bus, stop } = await startEmbedded({
      dataFolder: data,
      configFile: config ?? ['belay.yaml'].find((file) => existsSync(file)),
      port: 0,
      adminKey: key,
      logLevel: process.env.BELAY_LOG_LEVEL ?? 'warn',
      savesAgentFiles,
    });
    return { url, key, isIdle: () => bus.isIdle(), stop };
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
