import { isModule, readYaml } from '@belay/config';
import {
  BudgetDefinition,
  closedObject,
  type FieldError,
  Id,
  isJsonObject,
  JsonObject,
  PolicyRequest,
} from '@belay/messages';
import { checkRules, errorsAt, under } from '@belay/rules';
import { z } from 'zod';
import { errorsOf } from '../agents/files.ts';

const Settings = closedObject({
  budgets: z.record(Id, BudgetDefinition).optional(),
  policy: PolicyRequest.optional(),
});

export type SettingsFile = z.infer<typeof Settings> & { file: string; errors: FieldError[] };

/** An agent has a name, and its `policy` is a list. A file that cannot be read counts as an agent's. */
export function isSettingsFile(file: string): boolean {
  if (isModule(file)) return false;
  try {
    const written = readYaml(file, JsonObject);
    return !('name' in written) && ('budgets' in written || isJsonObject(written.policy));
  } catch {
    return false;
  }
}

function read(file: string): SettingsFile {
  try {
    const settings = readYaml(file, Settings);
    return {
      ...settings,
      file,
      errors: under('policy.rules', checkRules(settings.policy?.rules ?? [])),
    };
  } catch (error) {
    return { file, errors: errorsOf(error, file) };
  }
}

/** Every fault that needs no server. */
export function checkSettingsFiles(files: string[]): SettingsFile[] {
  const givenIn = new Map<string, string>();
  return [...new Set(files)].map(read).map((one) => {
    const budgets = Object.keys(one.budgets ?? {}).map((name) => `budgets.${name}`);
    for (const path of one.policy ? ['policy', ...budgets] : budgets) {
      const twin = givenIn.get(path);
      one.errors.push(...errorsAt(path, twin && `${twin} also has this. Keep it in one file.`));
      givenIn.set(path, one.file);
    }
    return one;
  });
}
