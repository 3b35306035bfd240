import { agentsIn, requireValid } from '../agents/files.ts';
import { checkProject } from '../agents/project.ts';
import { configFileOf } from '../config-file.ts';
import { Failure } from '../exit.ts';
import { status } from '../terminal/formats.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { styled } from '../terminal/text.ts';

export async function validate(
  terminal: Terminal,
  options: { config?: string; cluster?: boolean },
  given: string[],
): Promise<void> {
  const { checked } = await terminal.during('Checking', () =>
    checkProject(configFileOf(options), given, options),
  );
  if (checked.length === 0)
    throw new Failure(
      'usage',
      'There is no belay.yaml here. Name the files to check, or --config.',
    );
  const files = checked.map((one) => ({
    file: one.file,
    agents: agentsIn(one).map(({ name }) => name),
    errors: one.errors,
  }));
  terminal.answer({ files }, () => {
    for (const { file, agents } of files.filter(({ errors }) => errors.length === 0))
      terminal.print(
        status('ok'),
        `  ${file}`,
        styled('dim', agents.length > 0 ? `  ${agents.join(', ')}` : ''),
      );
  });
  requireValid(checked);
}
