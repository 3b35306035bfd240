import { fileURLToPath } from 'node:url';
import { Command } from 'commander';

export function demoCommand(): Command {
  return new Command('demo')
    .description("watch a refund agent's first Friday night, on the real runtime")
    .action(async () => {
      const { tellStory } = await import('@belay/refund-agent');
      await tellStory(fileURLToPath(new URL('main.js', import.meta.url)));
    });
}
