import { asText, type Run, type RunError, type RunFilter } from '@belay/messages';
import type { Belay, RunEvent } from '@belay/sdk';
import { connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { describeWait } from '../following/wait-text.ts';
import { ago, between, counted, status, usageLine } from '../terminal/formats.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import { printFacts } from '../terminal/table.ts';

type FilterOptions = Pick<RunFilter, 'agent' | 'agentVersion' | 'user' | 'from' | 'to'> & {
  thread?: string;
  label?: Record<string, string>;
  errorCode?: RunError['code'];
  all?: true;
};

function filterOf(options: FilterOptions): RunFilter {
  const {
    agent,
    agentVersion,
    user,
    from,
    to,
    errorCode,
    thread: threadId,
    label: labels,
  } = options;
  return { agent, agentVersion, user, from, to, errorCode, threadId, labels };
}

/** So that a forgotten id does not reach every run. */
function requireOneTarget(options: FilterOptions, id: string | undefined): void {
  const hasFilter =
    options.all ?? Object.values(filterOf(options)).some((value) => value !== undefined);
  if (hasFilter === (id !== undefined))
    throw new Failure('usage', "Give either a run's id, or a filter such as --agent, or --all.");
}

export async function newestRun(belay: Belay): Promise<string> {
  const [run] = (await gather({ limit: 1 }, (page) => belay.runs(page))).items;
  if (run) return run.id;
  throw new Failure('not_found', 'There are no runs yet.');
}

export async function eventsOf(belay: Belay, id: string): Promise<RunEvent[]> {
  return (await gather({ limit: Infinity }, (page) => belay.events(id, page))).items;
}

function callLine({ type, data }: RunEvent): string[] {
  if (type === 'tool.requested') return [`→ ${data.tool} ${JSON.stringify(data.arguments)}`];
  if (type !== 'tool.finished') return [];
  return [
    `← ${data.tool} ${data.error ? `${data.error.code}: ${data.error.message}` : asText(data.result ?? null)}`,
  ];
}

export const list = connected(
  async (
    { belay, terminal },
    options: FilterOptions &
      PageOptions & { status?: Run['status']; parent?: string; search?: string },
  ) => {
    const page = await gather(options, (paging) =>
      belay.runs({
        ...filterOf(options),
        status: options.status,
        parentRunId: options.parent,
        search: options.search,
        ...paging,
      }),
    );
    printList(terminal, page, 'There are no such runs.', {
      run: ({ id }) => id,
      agent: ({ agent, agentVersion, isTrial, forkedFrom }) =>
        [agent, agentVersion && `v${agentVersion}`, isTrial && '(trial)', forkedFrom && '(fork)']
          .filter(Boolean)
          .join(' '),
      status: (run) => status(run.status),
      started: ({ createdAt }) => ago(createdAt),
      '>cost': ({ usage }) => `$${usage.costUsd}`,
      user: ({ user }) => user,
      error: ({ error }) => error?.code,
      ...(options.search && { match: ({ match }) => match }),
      input: ({ preview }) => preview,
    });
  },
);

export const show = connected(async ({ belay, terminal }, _options: object, given?: string) => {
  const run = await belay.get(given ?? (await newestRun(belay)));
  const events = await eventsOf(belay, run.id);
  terminal.answer({ ...run, events }, () =>
    printFacts(terminal, {
      Run: run.id,
      Agent: run.agentVersion ? `${run.agent} v${run.agentVersion}` : run.agent,
      Status: status(run.status),
      'Waits for': run.waitingFor.map(describeWait),
      Error: run.error && `${run.error.code}: ${run.error.message}`,
      Started: `${run.createdAt} (${ago(run.createdAt)})`,
      Took: run.endedAt && between(run.createdAt, run.endedAt),
      Cost: usageLine(run.usage),
      User: run.user,
      Thread: run.threadId,
      Resumes: run.resumedFrom,
      Trial: run.isTrial && 'yes',
      Forks: run.forkedFrom,
      Parent: run.parentRunId,
      Labels: Object.entries(run.labels).map((pair) => pair.join('=')),
      Input: events.flatMap(({ type, data }) =>
        type === 'run.started' ? asText(data.input ?? null).split('\n') : [],
      ),
      Calls: events.flatMap(callLine),
      Unknown: run.unknownCalls?.map(({ tool }) => `${tool} may have taken effect`),
      Output: run.status === 'completed' ? asText(run.output).split('\n') : run.partialText,
    }),
  );
});

export const cancel = connected(
  async ({ belay, terminal }, options: FilterOptions, id?: string) => {
    requireOneTarget(options, id);
    if (id === undefined) {
      const items = await terminal.during('Cancelling', () =>
        belay.cancelAll({ ...filterOf(options), all: options.all }),
      );
      return terminal.answer({ items }, () =>
        terminal.print(`Cancelled ${counted(items.length, 'run')}.`),
      );
    }
    const run = await belay.cancel(id);
    if (run.status === 'completed' || run.status === 'failed')
      throw new Failure('conflict', `The run ${id} has ${run.status} already.`);
    terminal.answer(run, () =>
      terminal.print(
        run.endedAt ? `Cancelled ${id}.` : `${id} ends once its open calls are withdrawn.`,
      ),
    );
  },
);

export const resume = connected(
  async ({ belay, terminal, command }, options: FilterOptions, id?: string) => {
    requireOneTarget(options, id);
    if (id === undefined) {
      const items = await terminal.during('Resuming', () => belay.resumeAll(filterOf(options)));
      return printList(terminal, { items, next: null }, 'There are no such runs to resume.', {
        failed: ({ resumedFrom }) => resumedFrom,
        'goes on as': (run) => run.id,
      });
    }
    const run = await belay.resume(id);
    terminal.answer(run, () => terminal.print(`${id} goes on as ${run.id}.`));
    terminal.hint(`Follow it with: ${command(`runs follow ${run.id}`)}`);
  },
);
