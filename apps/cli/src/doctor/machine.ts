import { existsSync } from 'node:fs';
import type { Config } from '@belay/config';
import { describeErrors } from '@belay/messages';
import { agentsIn } from '../agents/files.ts';
import { checkProject } from '../agents/project.ts';
import { counted } from '../terminal/formats.ts';
import { type Check, check } from './check.ts';

export function checkNode(version: string): Check {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major > 20 || (major === 20 && minor >= 19)
    ? check('Node', 'ok', version)
    : check('Node', 'fail', `${version} is too old. Install 20.19 or later.`);
}

/** Says where a secret is looked for, and never what it is. A server elsewhere has its own. */
function checkSecrets(config: Config, isRemote: boolean): Check[] {
  const absent = isRemote ? 'warn' : 'fail';
  const variables = new Set([
    ...config.keyVariables(),
    ...config.webhookVariables(),
    ...config.toolVariables(),
    ...config.exporterVariables(),
    ...config.signInVariables(),
  ]);
  const files = new Set(
    [...config.models.values(), ...config.providers.values()].flatMap(
      (entry) => ('apiKeyFile' in entry && entry.apiKeyFile) || [],
    ),
  );
  const auto = config.model('auto');
  return [
    ...[...variables].map((name) =>
      process.env[name]?.trim()
        ? check('Secret', 'ok', `${name} is set`)
        : check('Secret', absent, `${name} is not set here. The server needs it.`),
    ),
    ...[...files].map((file) =>
      existsSync(file)
        ? check('Secret', 'ok', `${file} is there`)
        : check('Secret', absent, `${file} is missing here. The server needs it.`),
    ),
    ...(auto?.provider === 'scripted' && !isRemote
      ? [
          check(
            'Secret',
            'skip',
            'The model "auto" has no real model behind it. For one set ANTHROPIC_API_KEY, OPENAI_API_KEY or BELAY_MODEL.',
          ),
        ]
      : []),
  ];
}

export async function checkFiles(
  configFile: string | undefined,
  isRemote: boolean,
): Promise<Check[]> {
  const { config, checked } = await checkProject(configFile, []);
  const faults = checked
    .filter(({ errors }) => errors.length > 0)
    .map(({ file, errors }) => check('Config', 'fail', `${file}: ${describeErrors(errors)}`));
  const fine = configFile
    ? check(
        'Config',
        'ok',
        `${configFile}, with ${counted(checked.flatMap(agentsIn).length, 'agent file')}`,
      )
    : check('Config', 'skip', 'There is no belay.yaml here.');
  return [
    ...(faults.length > 0 ? faults : [fine]),
    ...(config ? checkSecrets(config, isRemote) : []),
  ];
}
