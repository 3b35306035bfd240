import { existsSync } from 'node:fs';

export function configFileOf({ config }: { config?: string }): string | undefined {
  return config ?? ['belay.yaml'].find((file) => existsSync(file));
}
