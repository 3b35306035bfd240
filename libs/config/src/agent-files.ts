import { AgentDefinition, describeErrors, type FieldError } from '@belay/messages';
import { globSync } from 'tinyglobby';
import type { Config } from './config.ts';
import { ConfigError, readYaml } from './yaml-file.ts';

export interface AgentFile {
  file: string;
  definition: AgentDefinition;
}

/** The files that `agents` names, and a fault for each pattern that matches none. */
export function findAgentFiles({ agentFiles: { patterns, folder } }: Config): {
  files: string[];
  errors: FieldError[];
} {
  const found = patterns.map((pattern) =>
    globSync(pattern, { cwd: folder, absolute: true, caseSensitiveMatch: false }).sort(),
  );
  const errors = patterns.flatMap((pattern, i) =>
    found[i]?.length
      ? []
      : {
          path: `agents[${i}]`,
          message: `"${pattern}" matches no file in ${folder}. Fix or remove it.`,
        },
  );
  return { files: [...new Set(found.flat())], errors };
}

export function readAgentFiles(config: Config): AgentFile[] {
  const { files, errors } = findAgentFiles(config);
  if (errors.length > 0) throw new ConfigError(describeErrors(errors));

  const byName = new Map<string, AgentFile>();
  for (const file of files) {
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
