import type { Rollout } from '@belay/messages';
import { stringify } from 'yaml';
import { explainMissing } from '../agents/missing.ts';
import { connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { ago } from '../terminal/formats.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine, styled } from '../terminal/text.ts';

const sharesOf = ({ version, candidate }: Rollout): string =>
  candidate ? `v${version}, and v${candidate.version} for ${candidate.percent}%` : `v${version}`;

function printRollout(terminal: Terminal, name: string, rollout: Rollout): void {
  terminal.answer(rollout, () => terminal.print(`New runs of ${name} take ${sharesOf(rollout)}.`));
}

export const list = connected(async ({ belay, terminal, command }, options: PageOptions) => {
  const page = await gather(options, (paging) => belay.agents(paging));
  printList(terminal, page, `There are no agents. Save one with: ${command('apply FILE')}`, {
    agent: ({ name }) => name,
    live: ({ rollout }) => sharesOf(rollout),
    latest: ({ latestVersion }) => `v${latestVersion}`,
    saved: ({ savedAt }) => ago(savedAt),
    models: ({ models }) => models.join(', '),
    tools: ({ tools }) => tools.join(', '),
  });
});

export const show = connected(async (context, _options: object, name: string, version?: number) => {
  const { belay, terminal } = context;
  const saved = await belay.agent(name, { version }).catch(explainMissing(context, name));
  terminal.answer(saved, () =>
    terminal.write(styled('dim', `# Version ${saved.version}`), '\n', stringify(saved.definition)),
  );
});

export const versions = connected(async (context, options: PageOptions, name: string) => {
  const page = await gather(options, (paging) => context.belay.versions(name, paging)).catch(
    explainMissing(context, name),
  );
  printList(context.terminal, page, 'There are no more versions.', {
    '>version': ({ version }) => version,
    '>new runs': ({ percent }) => `${percent}%`,
    saved: ({ savedAt }) => ago(savedAt),
    by: ({ savedBy }) => savedBy.name,
  });
});

export const diff = connected(
  async (context, _options: object, name: string, from?: number, to?: number) => {
    const { belay, terminal } = context;
    const found = await belay.diff(name, { from, to }).catch(explainMissing(context, name));
    terminal.answer(found, () => {
      terminal.print(
        `${name} v${found.from} → v${found.to}${found.changes.length > 0 ? '' : ': no change'}`,
      );
      for (const change of found.changes) {
        terminal.print(styled('bold', oneLine(change.path)));
        if ('from' in change) terminal.print(styled('red', `- ${JSON.stringify(change.from)}`));
        if ('to' in change) terminal.print(styled('green', `+ ${JSON.stringify(change.to)}`));
      }
    });
  },
);

export const rollback = connected(
  async (context, _options: object, name: string, version?: number) => {
    printRollout(
      context.terminal,
      name,
      await context.belay.rollBack(name, version).catch(explainMissing(context, name)),
    );
  },
);

export const rollout = connected(
  async (context, { percent }: { percent?: number }, name: string, version?: number) => {
    const { belay, terminal } = context;
    const now = await belay.rollout(name).catch(explainMissing(context, name));
    if (percent === undefined)
      return printRollout(terminal, name, version ? await belay.rollOut(name, { version }) : now);
    const tried = version ?? now.candidate?.version;
    if (!tried) throw new Failure('usage', 'Name the version that --percent is for.');
    printRollout(
      terminal,
      name,
      await belay.rollOut(name, { version: now.version, candidate: { version: tried, percent } }),
    );
  },
);
