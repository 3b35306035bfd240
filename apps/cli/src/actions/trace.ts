import { asText, type Trace, type TraceQuery } from '@belay/messages';
import type { Belay } from '@belay/sdk';
import { connected, type Connection } from '../connection.ts';
import { Failure } from '../exit.ts';
import { between, shellWord } from '../terminal/formats.ts';
import { gather } from '../terminal/lists.ts';
import { printFacts, printTable } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { styled } from '../terminal/text.ts';
import { writeText } from '../text-file.ts';
import { detailsFrom } from '../traces/details.ts';
import { pageOf } from '../traces/page.ts';
import { costOf, hasFailed, outcomeOf, tokensOf, treeOf } from '../traces/tree.ts';
import { eventsOf, newestRun } from './runs.ts';

type Options = Partial<TraceQuery> & { search?: string; html?: string };

async function found(
  { belay, terminal, command }: Connection & { terminal: Terminal },
  search: string,
): Promise<string> {
  const { items } = await gather({ limit: 2 }, async ({ after }) => {
    const page = await belay.runs({ search, after });
    return { ...page, items: page.items.filter((run) => !run.isTrial && !run.forkedFrom) };
  });
  if (!items[0])
    throw new Failure('not_found', `No run matches "${search}", trials and forks aside.`);
  const listing = command(`runs --search ${shellWord(search)}`);
  if (items[1]) terminal.hint(`This is the newest of the best matches. See all with: ${listing}`);
  return items[0].id;
}

async function printTree(terminal: Terminal, belay: Belay, id: string, { spans }: Trace) {
  const children = spans.flatMap(({ attributes }) => attributes['belay.run.child_id'] ?? []);
  const [run, events] = await Promise.all([belay.get(id), eventsOf(belay, id)]);
  const below = await Promise.all(
    children.map((child) => eventsOf(belay, String(child)).catch(() => [])),
  );
  const detailOf = detailsFrom([events, ...below].flat());
  printFacts(terminal, {
    Run: id,
    Trial: run.isTrial && 'A stubbed call took no effect, and waited for nobody.',
    Forks: run.forkedFrom,
    Input: events.flatMap(({ type, data }) =>
      type === 'run.started' ? asText(data.input ?? null) : [],
    ),
    Output: events.flatMap(({ type, data }) =>
      type === 'run.completed' ? asText(data.output ?? null) : [],
    ),
    Error: events.flatMap(({ type, data }) => (type === 'run.failed' ? data.error.message : [])),
  });
  terminal.print();
  const items = treeOf(spans);
  const [{ start: origin = '' } = {}] = items;
  printTable(terminal, items, {
    span: ({ branch, name }) => branch + name,
    '>start': ({ start }) => `+${between(origin, start)}`,
    '>took': ({ start, end }) => (end ? between(start, end) : styled('yellow', 'open')),
    '>tokens': tokensOf,
    '>cost': costOf,
    outcome: (span) => (hasFailed(span) ? styled('red', outcomeOf(span)) : outcomeOf(span)),
  });
  // Below the tree, where a narrow terminal does not cut them.
  const calls = items.filter(detailOf);
  if (calls.length > 0) terminal.print();
  for (const span of calls)
    printFacts(terminal, { [span.name.replace(/^execute_tool /, '')]: detailOf(span) });
}

export const trace = connected(
  async (context, { search, html, format }: Options, given?: string) => {
    const { belay, terminal } = context;
    if (given && search) throw new Failure('usage', "Give either a run's id or --search.");
    const id = given ?? (await (search ? found(context, search) : newestRun(belay)));
    if (format) return terminal.print(JSON.stringify(await belay.trace(id, { format })));

    const whole = await belay.trace(id);
    if (html) {
      writeText(html, pageOf(id, whole));
      return terminal.answer({ runId: id, file: html }, () => terminal.print(`Wrote ${html}.`));
    }
    if (terminal.isJson) return terminal.print(JSON.stringify(whole));
    await printTree(terminal, belay, id, whole);
  },
);
