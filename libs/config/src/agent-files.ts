import { AgentDefinition } from '@belay/messages';
import { globSync } from 'tinyglobby';
import type { Config } from './config.ts';
import { ConfigError, readYaml } from './yaml-file.ts';

export interface AgentFile {
  file: string;
  definition: AgentDefinition;
}

export function readAgentFiles({ agentFiles: { patterns, folder } }: Config): AgentFile[] {
  const files = patterns.flatMap((pattern, i) => {
    const found = globSync(pattern, { cwd: folder, absolute: true, caseSensitiveMatch: false });
    if (found.length > 0) return found.sort();
    throw new ConfigError(
      `agents[${i}]: "${pattern}" matches no file in ${folder}. Fix or remove it.`,
    );
  });

  const byName = new Map<string, AgentFile>();
  for (const file of new Set(files)) {
    const definition = readYaml(file, AgentDefinition);
    const twin = byName.get(definition.name);
    if (twin) {
      throw new ConfigError(
        `${twin.file} and ${file} both define "${definition.name}". Rename one.`,
      );
    }
    byName.set(definition.name, { file, definition });
  }
  return [...byName.values()];
}
