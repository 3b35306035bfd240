import { Config } from '@belay/config';
import { type AgentDefinition, type AgentVersion, childrenFirst } from '@belay/messages';
import type { Belay } from '@belay/sdk';
import {
  agentsIn,
  anyModel,
  checkAgentFiles,
  type CheckedFile,
  listedFiles,
  ofAgent,
  requireValid,
} from '../agents/files.ts';
import { configFileOf } from '../config-file.ts';
import { withBelay } from '../connection.ts';
import { Failure } from '../exit.ts';
import { refusalOf } from '../failures.ts';
import type { ConnectionOptions } from '../places.ts';
import { printList } from '../terminal/lists.ts';
import type { Terminal } from '../terminal/terminal.ts';

type Saved = AgentVersion & { change: 'created' | 'updated' | 'unchanged'; percent: number };

function filesOfConfig(file: string | undefined): string[] {
  const { files, errors } = listedFiles(Config.load(file));
  requireValid([{ file: file ?? '', errors }]);
  if (files.length > 0) return files;
  throw new Failure('usage', 'Name the files to apply, or list them under "agents" in belay.yaml.');
}

async function save(belay: Belay, definition: AgentDefinition, percent?: number): Promise<Saved> {
  const before = await belay.versions(definition.name, { limit: 100 }).catch((error: unknown) => {
    if (refusalOf(error)?.code !== 'not_found') throw error;
  });
  const saved = await belay.saveAgent(definition, { percent });
  const { version, candidate } = await belay.rollout(saved.name);
  const shares = {
    [version]: 100 - (candidate?.percent ?? 0),
    [candidate?.version ?? 0]: candidate?.percent,
  };
  const latest = before?.items[0]?.version;
  const wasDraft = before?.items.some((one) => one.version === saved.version && one.isDraft);
  const change = !latest ? 'created' : saved.version > latest || wasDraft ? 'updated' : 'unchanged';
  return { ...saved, change, percent: shares[saved.version] ?? 0 };
}

/** What the server refuses joins the file's faults, and the other agents are still saved. */
async function saveAll(
  belay: Belay,
  checked: CheckedFile[],
  percent?: number,
): Promise<(Saved & { file: string })[]> {
  const saved = new Map<string, Saved & { file: string }>();
  const all = checked.flatMap((one) =>
    agentsIn(one).map(({ name, definition }) => ({ one, name, definition })),
  );
  for (const { one, name, definition } of childrenFirst(all)) {
    if (saved.has(name)) continue;
    try {
      saved.set(name, { ...(await save(belay, definition, percent)), file: one.file });
    } catch (error) {
      const { errors } = refusalOf(error) ?? {};
      if (!errors) throw error;
      one.errors.push(...ofAgent(one.file, name, errors));
    }
  }
  return [...saved.values()];
}

export async function apply(
  terminal: Terminal,
  options: ConnectionOptions & { percent?: number },
  given: string[],
): Promise<void> {
  const files = given.length > 0 ? given : filesOfConfig(configFileOf(options));
  const checked = await terminal.during('Checking', () => checkAgentFiles(files, anyModel()));
  requireValid(checked, 'Nothing was saved.');

  // A runtime that saved belay.yaml's agents at its start would give them every run.
  const needs = { makesFolder: true, savesAgentFiles: false };
  const items = await withBelay(
    terminal,
    options,
    ({ belay }) => terminal.during('Saving', () => saveAll(belay, checked, options.percent)),
    needs,
  );
  printList(terminal, { items, next: null }, 'Nothing was saved.', {
    agent: ({ name }) => name,
    '>version': ({ version }) => version,
    change: ({ change }) => change,
    '>new runs': ({ percent }) => `${percent}%`,
    file: ({ file }) => file,
  });
  requireValid(checked);
}
