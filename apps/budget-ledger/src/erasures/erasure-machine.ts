import type { RowMachine } from '@belay/durable';

const REMIND_AFTER_MS = 30_000;

/** A user to erase, and the run whose erasure waits for that, if one does. */
export interface Wanted {
  alias: string;
  runId?: string;
}

/** One pass through the journal serves all who were wanted when it began. Later ones wait for the next. */
export interface Passes {
  serving: Wanted[];
  waiting: Wanted[];
  /** The version that the pass has come to. */
  after: number;
  /** Counts the steps of all passes, to tell a repeated message from a new one. */
  step: number;
}

export type PassInput =
  | { type: 'want'; wanted: Wanted }
  /** `after` is null at the journal's end. */
  | { type: 'stepped'; step: number; after: number | null };

const IDLE: Passes = { serving: [], waiting: [], after: 0, step: 0 };

function want(passes: Passes, wanted: Wanted): Passes[] {
  const { serving, waiting, step } = passes;
  if (serving.length === 0) return [{ ...IDLE, serving: [wanted], step: step + 1 }];
  // A run's order is repeated until it is answered. A request for a user may be about newer spend.
  const known = wanted.runId ? [...serving, ...waiting] : waiting;
  if (known.some(({ alias, runId }) => alias === wanted.alias && runId === wanted.runId)) return [];
  return [{ ...passes, waiting: [...waiting, wanted] }];
}

export const erasureMachine: RowMachine<Passes, PassInput> = {
  name: 'ledger_erasures',
  format: 1,
  decide(passes = IDLE, input) {
    if (input.type === 'want') return want(passes, input.wanted);
    if (input.type === 'tick' || input.step !== passes.step) return [];
    const [{ after }, step] = [input, input.step + 1];
    return [
      after === null ? { ...IDLE, serving: passes.waiting, step } : { ...passes, after, step },
    ];
  },
  // On the tenant's own partition, so that steps take turns with its holds and with each other.
  owed: ({ serving, step }, { tenant }) =>
    serving.length === 0
      ? []
      : [
          {
            topic: 'ledger',
            key: `${tenant}/`,
            id: `erase.step/${step}`,
            tenant,
            body: { type: 'erase.step', step },
          },
        ],
  dueAt: ({ serving }, now) => (serving.length === 0 ? null : now + REMIND_AFTER_MS),
};
