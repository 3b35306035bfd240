import { join } from 'node:path';
import { Belay } from '@belay/sdk';
import { Failure } from './exit.ts';
import { refusalOf } from './failures.ts';
import {
  type ConnectionOptions,
  type FolderNeeds,
  placeAtUrl,
  placeOnFolder,
  catchUp,
} from './places.ts';
import { shellWord } from './terminal/formats.ts';
import type { Terminal } from './terminal/terminal.ts';

export interface Needs extends FolderNeeds {
  retrySeconds?: number;
  /** Of the copy of the SDK that a user's module was made with. */
  Client?: typeof Belay;
}

export interface Connection {
  belay: Belay;
  url: string;
  /** Whether the runtime ends with this command. */
  isBrief: boolean;
  /** A command line that reaches the same Belay. */
  command(words: string): string;
}

function commandMaker({ url, data, tenant }: ConnectionOptions): Connection['command'] {
  const flags = Object.entries({ url, data: !url && data !== '.belay' && data, tenant }).flatMap(
    ([name, value]) => (value ? `--${name} ${shellWord(value)}` : []),
  );
  return (words) => ['belay', words, ...flags].join(' ');
}

/** Finds Belay, or starts it on the data folder for as long as `use` takes. */
export async function withBelay<Result>(
  terminal: Terminal,
  options: ConnectionOptions,
  use: (connection: Connection) => Promise<Result>,
  needs: Needs = {},
): Promise<Result> {
  const { Client = Belay, retrySeconds = 5 } = needs;
  const place = await (options.url
    ? placeAtUrl(options.url, options.data)
    : placeOnFolder(terminal, options, needs));
  const key = options.key ?? (process.env.BELAY_KEY?.trim() || place.key);
  let belay: Belay | undefined;
  try {
    if (!key)
      throw new Failure('denied', `${place.url} needs a key. Set BELAY_KEY, or give --key.`);
    belay = new Client({
      url: place.url,
      key,
      tenant: options.tenant,
      retrySeconds,
      fetch: place.fetch,
      // A command says in its own words what a run waits for.
      onNotice: () => undefined,
    });
    await catchUp(place);
    return await use({
      belay,
      url: place.url,
      isBrief: Boolean(place.isIdle),
      command: commandMaker(options),
    });
  } catch (error) {
    if (refusalOf(error)?.code !== 'unauthenticated') throw error;
    const source =
      options.key === undefined
        ? (['BELAY_KEY', 'BELAY_ADMIN_KEY'].find((name) => process.env[name]?.trim()) ??
          join(options.data, 'admin.key'))
        : '--key';
    throw new Failure(
      'denied',
      `${place.url} refuses the key from ${source}. It is wrong, expired or revoked.`,
    );
  } finally {
    await belay?.close();
    await catchUp(place);
    await place.stop?.();
  }
}

/** Makes an action of one that needs Belay. */
export function connected<Options, Args extends unknown[]>(
  action: (
    context: Connection & { terminal: Terminal },
    options: Options,
    ...args: Args
  ) => Promise<void>,
): (terminal: Terminal, options: Options & ConnectionOptions, ...args: Args) => Promise<void> {
  return (terminal, options, ...args) =>
    withBelay(terminal, options, (connection) =>
      action({ ...connection, terminal }, options, ...args),
    );
}
