import { Config, readSkills } from '@belay/config';
import { checkSettingsFiles, isSettingsFile } from '../settings/files.ts';
import { anyModel, checkAgentFiles, type CheckedFile, errorsOf, listedFiles } from './files.ts';

/** Checks belay.yaml and its skills, if there is one, and these files or else those that it lists. */
export async function checkProject(
  configFile: string | undefined,
  files: string[],
  { cluster = false } = {},
): Promise<{ config: Config | undefined; checked: CheckedFile[] }> {
  const own: CheckedFile = { file: configFile ?? 'The environment', exported: [], errors: [] };
  const settings = checkSettingsFiles(files.filter(isSettingsFile));
  let agentFiles = files.filter((file) => settings.every((one) => one.file !== file));
  let config: Config | undefined;
  let known = anyModel();
  try {
    config = Config.load(configFile, { allowsEveryVendor: !cluster, isForCheck: true });
    const listed = listedFiles(config);
    own.errors = listed.errors;
    if (files.length === 0) agentFiles = listed.files;
    readSkills(config.skills);
    known = config;
  } catch (error) {
    own.errors.push(...errorsOf(error, own.file));
  }
  const checked = [
    ...(agentFiles.length > 0 ? await checkAgentFiles(agentFiles, known) : []),
    ...settings.map(({ file, errors }) => ({ file, errors, exported: [] })),
  ];
  return { config, checked: configFile || own.errors.length > 0 ? [own, ...checked] : checked };
}
