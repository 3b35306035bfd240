import type { Books } from '@belay/budget-ledger';
import { PLOT_SABOTAGES } from './plots/sabotages.ts';
import { type Decide, misreading, misremembering, type Sabotage } from './tampering.ts';

/** An entry whose version is taken lands at the end. */
const unfencedJournal = (name: string): Sabotage => ({
  store: (store) => ({
    blobs: store.blobs,
    table: (...args) => store.table(...args),
    journal(wanted) {
      const journal = store.journal(wanted);
      if (wanted !== name) return journal;
      const append: typeof journal.append = async (entries) => {
        const streams = await journal.read(entries.map((entry) => ({ ...entry, after: 0 })));
        return journal.append(
          entries.map((entry, i) => ({ ...entry, version: (streams[i]?.length ?? 0) + 1 })),
        );
      };
      return { ...journal, append };
    },
  }),
});

/** A row is replaced whatever its version. One that exists is still not made a second time. */
export const unfencedRows = (name: string): Sabotage => ({
  store: (store) => ({
    blobs: store.blobs,
    journal: (wanted) => store.journal(wanted),
    table(wanted, indexes) {
      const table = store.table(wanted, indexes);
      if (wanted !== name) return table;
      const put: typeof table.put = async (rows) => {
        const found = await table.get(rows);
        return table.put(
          rows.map((row, i) =>
            row.version === 1 ? row : { ...row, version: (found[i]?.version ?? 0) + 1 },
          ),
        );
      };
      return { ...table, put };
    },
  }),
});

/** The machine takes each copy of a command for the first. */
const forgetful =
  (command: string) =>
  (decide: Decide): Decide =>
  (state, input, ...rest) =>
    decide(input.type === command ? undefined : state, input, ...rest);

/** The ledger weighs a request against settled spend alone. */
const blindToHolds =
  (decide: Decide): Decide =>
  (state, ...rest) => {
    const books = state as Books | undefined;
    const counters = books?.counters.map((counter) => ({ ...counter, held: '0' }));
    return decide(books && { ...books, counters }, ...rest);
  };

export const SABOTAGES = {
  'run-fence': unfencedJournal('runs'),
  'ledger-fence': unfencedJournal('ledgers'),
  'tool-call-fence': unfencedRows('tool_calls'),
  'approval-fence': unfencedRows('approvals'),
  hold: { machines: { ledgers: blindToHolds } },
  'tool-deduplication': { machines: { tool_calls: forgetful('tool.run') } },
  'model-deduplication': { machines: { model_calls: forgetful('model.call') } },
  gate: misreading('approval.closed', () => ({
    status: 'decided',
    decision: { decision: 'approve' },
  })),
  contract: misreading('contract.checked', () => ({
    verdict: { kind: 'passed', progress: { stage: 'output', next: 0, value: {}, stripped: [] } },
  })),
  'thread-owner': misremembering('threads', () => ({ owner: '*' })),
  ...PLOT_SABOTAGES,
} satisfies Record<string, Sabotage>;
