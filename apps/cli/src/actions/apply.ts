import { Config } from '@belay/config';
import { type AgentDefinition, type AgentVersion, childrenFirst } from '@belay/messages';
import { under } from '@belay/rules';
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
import { type Connection, withBelay } from '../connection.ts';
import { Failure } from '../exit.ts';
import { refusalOf } from '../failures.ts';
import { converse } from '../following/questions.ts';
import type { ConnectionOptions } from '../places.ts';
import { type Change, changesOf, printChange } from '../settings/changes.ts';
import { checkSettingsFiles, isSettingsFile, type SettingsFile } from '../settings/files.ts';
import { printList } from '../terminal/lists.ts';
import type { Terminal } from '../terminal/terminal.ts';

type Options = ConnectionOptions & { percent?: number; dryRun?: boolean; yes?: boolean };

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

/** Shows the difference, and throws unless a person at a terminal agrees. */
async function review(
  terminal: Terminal,
  belay: Belay,
  files: SettingsFile[],
  options: Options,
): Promise<Change[]> {
  const { changes, others } = await changesOf(belay, files);
  if (!terminal.isJson) for (const change of changes) printChange(terminal, change);
  if (others.length > 0)
    terminal.hint(`These budgets are in no file, and stay: ${others.join(', ')}.`);
  const isNews = changes.some(({ change }) => change !== 'unchanged');
  if (!isNews || options.dryRun || options.yes || !terminal.canAsk) return changes;
  const stop = new AbortController();
  const onInterrupt = (): void => stop.abort();
  process.once('SIGINT', onInterrupt);
  const answer = await converse(terminal, stop.signal, (ask) => ask('Save these changes? [y/N] '));
  process.off('SIGINT', onInterrupt);
  if (/^y(es)?$/i.test(answer ?? '')) return changes;
  throw new Failure('interrupted', 'Nothing was saved.');
}

/** What the server refuses joins its file's faults, and the rest is still saved. Gives the paths of what was. */
async function saveChanges(changes: Change[], files: SettingsFile[]): Promise<string[]> {
  const saved: string[] = [];
  for (const { path, file, save } of changes.filter(({ change }) => change !== 'unchanged')) {
    try {
      await save();
      saved.push(path);
    } catch (error) {
      const { errors } = refusalOf(error) ?? {};
      if (!errors) throw error;
      files.find((one) => one.file === file)?.errors.push(...under(path, errors));
    }
  }
  return saved;
}

function printAgents(terminal: Terminal, items: (Saved & { file: string })[]): void {
  printList(terminal, { items, next: null }, 'Nothing was saved.', {
    agent: ({ name }) => name,
    '>version': ({ version }) => version,
    change: ({ change }) => change,
    '>new runs': ({ percent }) => `${percent}%`,
    file: ({ file }) => file,
  });
}

export async function apply(terminal: Terminal, options: Options, given: string[]): Promise<void> {
  const files = given.length > 0 ? given : filesOfConfig(configFileOf(options));
  const settings = checkSettingsFiles(files.filter(isSettingsFile));
  const agentFiles = files.filter((file) => settings.every((one) => one.file !== file));
  const checked = await terminal.during('Checking', () => checkAgentFiles(agentFiles, anyModel()));
  requireValid([...checked, ...settings], 'Nothing was saved.');

  async function applyTo({ belay }: Connection): Promise<void> {
    const changes = await review(terminal, belay, settings, options);
    const { dryRun, percent } = options;
    // Agents go first, so that the names in rules and scopes are known ones.
    const items = dryRun
      ? []
      : await terminal.during('Saving', () => saveAll(belay, checked, percent));
    const saved = dryRun
      ? []
      : await terminal.during('Saving', () => saveChanges(changes, settings));
    const listed = changes.map(({ save, ...change }) => ({
      ...change,
      isSaved: saved.includes(change.path),
    }));
    terminal.answer({ items, next: null, ...(settings.length > 0 && { settings: listed }) }, () => {
      if (dryRun) return terminal.print('Nothing was saved, since this is a dry run.');
      if (checked.length > 0) printAgents(terminal, items);
      if (saved.length > 0) terminal.print(`Saved ${saved.join(', ')}.`);
    });
  }
  // A runtime that saved belay.yaml's agents at its start would give them every run.
  await withBelay(terminal, options, applyTo, { makesFolder: true, savesAgentFiles: false });
  requireValid([...checked, ...settings]);
}
