import type { Batch } from '@belay/messages';
import { requireWritable, writeResults } from '../batches/result-files.ts';
import { countsLine } from '../batches/summary.ts';
import { connected } from '../connection.ts';
import { ago, counted, status, usageLine } from '../terminal/formats.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import { printFacts } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';

function printBatch(terminal: Terminal, batch: Batch): void {
  const { usd, tokens } = batch.budget ?? {};
  terminal.answer(batch, () =>
    printFacts(terminal, {
      Batch: batch.id,
      Agent: batch.agent,
      Status: status(batch.status),
      Inputs: countsLine(batch),
      Cost: usageLine(batch.usage),
      Cap: [usd && `$${usd}`, tokens === undefined ? '' : counted(tokens, 'token')],
      Concurrency: batch.concurrency,
      Started: `${ago(batch.createdAt)}, by ${batch.createdBy.name}`,
    }),
  );
}

export const list = connected(
  async ({ belay, terminal }, options: PageOptions & { agent?: string }) => {
    const page = await gather(options, (paging) =>
      belay.batches({ ...paging, agent: options.agent }),
    );
    printList(terminal, page, 'There are no batches.', {
      batch: ({ id }) => id,
      agent: ({ agent }) => agent,
      status: (batch) => status(batch.status),
      '>cost': ({ usage }) => `$${usage.costUsd}`,
      started: ({ createdAt }) => ago(createdAt),
      inputs: countsLine,
    });
  },
);

export const show = connected(async ({ belay, terminal }, _options: object, id: string) => {
  printBatch(terminal, await belay.batch(id));
});

export const results = connected(
  async ({ belay, terminal }, _options: object, id: string, out: string) => {
    requireWritable(out);
    await terminal.during('Writing', () => writeResults(out, belay.batchResults(id)));
    terminal.answer({ results: out }, () => terminal.print(`The results are in ${out}.`));
  },
);

export const retry = connected(
  async ({ belay, terminal }, options: { budget?: string; budgetTokens?: number }, id: string) => {
    const budget = { usd: options.budget, tokens: options.budgetTokens };
    printBatch(terminal, await belay.retryBatch(id, { budget }));
  },
);

export const cancel = connected(async ({ belay, terminal }, _options: object, id: string) => {
  printBatch(terminal, await belay.cancelBatch(id));
});

export const erase = connected(async ({ belay, terminal }, _options: object, id: string) => {
  terminal.answer(await belay.eraseBatch(id), () =>
    terminal.print(`The batch ${id} is being erased, with its runs.`),
  );
});
