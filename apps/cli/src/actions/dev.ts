import { localAdminKey, processSettings } from '@belay/config';
import { ReloadingRuntime } from '@belay/runtime';
import type { LocalOptions } from '../commands/local.ts';
import { configFileOf } from '../config-file.ts';
import { Failure } from '../exit.ts';
import { failureOf } from '../failures.ts';
import { untilSignal } from '../process.ts';
import { printReady } from '../terminal/ready.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { changedFiles, changesSince, type Snapshot, snapshotOf } from '../watching.ts';

/** Gives whether the runtime took the edit. */
async function reload(
  terminal: Terminal,
  runtime: ReloadingRuntime,
  serving: Snapshot,
  edited: Snapshot,
): Promise<boolean> {
  const files = changedFiles(serving, edited);
  const { configFile } = edited;
  try {
    await (configFile && files.includes(configFile)
      ? runtime.reloadConfig(configFile)
      : runtime.reloadAgents());
  } catch (error) {
    if (!runtime.isServing) throw error;
    const { code, message } = failureOf(error);
    terminal.report(new Failure(code, `${message}\nBelay goes on as it was before this edit.`));
    return false;
  }
  terminal.answer({ event: 'reloaded', files }, () =>
    terminal.print(files.length > 0 ? `Reloaded ${files.join(', ')}` : 'The edit is undone.'),
  );
  return true;
}

export async function dev(terminal: Terminal, { port, data, config }: LocalOptions): Promise<void> {
  const admin = localAdminKey(data);
  let serving = snapshotOf(config);
  const runtime = await ReloadingRuntime.start({
    ...processSettings(process.env),
    dataFolder: data,
    configFile: config,
    port,
    adminKey: admin.key,
  });
  const stopping = new AbortController();
  void untilSignal().then(() => stopping.abort());
  printReady(terminal, runtime.url, admin, {
    Data: data,
    Config: config ?? 'none, so the one model is "scripted"',
  });

  // A belay.yaml may appear later. Once it has, its loss is a fault.
  const look = (): Snapshot => snapshotOf((config = configFileOf({ config })));
  try {
    for await (const edited of changesSince(serving, look, stopping.signal))
      if (await reload(terminal, runtime, serving, edited)) serving = edited;
  } finally {
    await runtime.stop();
  }
}
