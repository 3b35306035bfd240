import type { Recorded, RowMachine } from '@belay/durable';
import { addTallies, EMPTY_TALLY, type Tally, tallyOf } from '@belay/messages';
import type { LedgerEvent } from '../holds/state.ts';

export const HOUR_MS = 3_600_000;

export const hourOf = (time: number): number => Math.floor(time / HOUR_MS) * HOUR_MS;

/** Spend, with all that a report can group it by. */
export interface Line {
  at: number;
  agent: string;
  model: string;
  user: string | null;
  labels: Record<string, string>;
  tally: Tally;
}

/** One charge, and the version of the ledger that made it. */
export type Entry = Line & { version: number };

/** The sum of an hour's charges that are alike, from versions `first` to `through` of the ledger. */
export type Bucket = Line & {
  first: number;
  through: number;
  /** Of its row, once an erasure has changed the fields that this was derived from. */
  id?: string;
};

type BucketInput =
  { type: 'add'; entries: Entry[] } | ({ type: 'rename' } & Pick<Line, 'user' | 'labels'>);

export function chargesIn(decisions: Recorded<LedgerEvent>[]): Entry[] {
  return decisions.flatMap(({ version, events }) =>
    events.flatMap((event) => {
      if (event.type !== 'hold.closed' || !event.spend) return [];
      const { account, charges } = event.spend;
      const { grantedAt: at, agent, user, labels } = account;
      return charges.map((charge) => ({
        version,
        at,
        agent,
        user,
        labels,
        model: charge.model,
        tally: tallyOf(charge),
      }));
    }),
  );
}

/** A bucket knows how far it has read, so replicas and repeats add each charge once. */
export const bucketMachine: RowMachine<Bucket, BucketInput> = {
  name: 'spend',
  format: 1,
  decide(bucket, input, { id }) {
    if (input.type === 'rename')
      return bucket ? [{ ...bucket, id, user: input.user, labels: input.labels }] : [];
    const unseen =
      input.type === 'add'
        ? input.entries.filter(({ version }) => version > (bucket?.through ?? 0))
        : [];
    const first = unseen[0];
    const last = unseen.at(-1);
    if (!first || !last) return [];
    const { agent, model, user, labels } = bucket ?? first;
    const tally = unseen.reduce(
      (sum, entry) => addTallies(sum, entry.tally),
      bucket?.tally ?? EMPTY_TALLY,
    );
    return [
      {
        at: hourOf(first.at),
        agent,
        model,
        user,
        labels,
        tally,
        first: bucket?.first ?? first.version,
        through: last.version,
        id: bucket?.id,
      },
    ];
  },
  owed: () => [],
  dueAt: () => null,
};

/** The version of the ledger up to which every bucket is complete. */
export const checkpointMachine: RowMachine<
  { through: number },
  { type: 'reach'; through: number }
> = {
  name: 'spend_checkpoints',
  format: 1,
  decide: (checkpoint, input) =>
    input.type === 'reach' && input.through > (checkpoint?.through ?? 0)
      ? [{ through: input.through }]
      : [],
  owed: () => [],
  dueAt: () => null,
};
