import { eraseUserOrder, type Outgoing } from '@belay/bus';
import { remindAt, type RowMachine } from '@belay/durable';
import {
  type Actor,
  type Erased,
  type EraseOrder,
  type ErasurePart,
  KEEPERS,
} from '@belay/messages';

/** Longer than a message can lie in a topic and then among the dead letters. */
const FENCED_MS = 30 * 24 * 3_600_000;
/** Longer than a replica remembers a run that it does not read again. */
const REMEMBERED_MS = 3_600_000;
const SOONEST_RECHECK_MS = 1000;
const LATEST_RECHECK_MS = 600_000;

/** Where an ended run has left something. */
export interface Survey {
  endedAt: number;
  ids: Partial<Record<ErasurePart, string[]>>;
  turn?: EraseOrder['turn'];
}

export interface ErasureRow {
  by: Actor;
  /** Its user is being erased, so what it goes on to remember goes too. */
  isOfUser?: boolean;
  /** That user's name, from the survey until the ledger has given it up. */
  user?: string;
  survey?: Survey;
  /** The parts of the present stage that have yet to report. */
  awaited: ErasurePart[];
  since: number;
  /** It has been through once, and what is left are empty rows. */
  isErased: boolean;
  isFinal: boolean;
}

export type ErasureInput =
  | { type: 'request'; by: Actor; isOfUser?: boolean }
  | { type: 'surveyed'; survey: Survey; user?: string }
  | Erased;

/** A thread goes first, since its next run would read the blobs. Then the journal, so that the run says no more. */
function stageAfter(part: ErasurePart, { ids, turn }: Survey, user?: string): ErasurePart[] {
  if (part === 'survey' && turn) return ['threads'];
  if (part === 'survey' || part === 'threads') return ['erasures'];
  if (part !== 'erasures') return [];
  const keepers = KEEPERS.filter((keeper) => ids[keeper]?.length !== 0);
  return user === undefined ? keepers : [...keepers, 'ledger'];
}

function after(before: ErasureRow, part: ErasurePart, survey: Survey, now: number): ErasureRow {
  const row = part === 'ledger' ? { ...before, user: undefined } : before;
  const others = row.awaited.filter((one) => one !== part);
  if (others.length > 0) return { ...row, awaited: others };
  const awaited = stageAfter(part, survey, row.user);
  return { ...row, survey, awaited, since: now, isErased: row.isErased || awaited.length === 0 };
}

const removableAt = ({ since }: ErasureRow, { endedAt }: Survey): number =>
  Math.max(endedAt + FENCED_MS, since + REMEMBERED_MS);

export const isWaiting = ({ awaited: [part] }: ErasureRow): boolean =>
  part === 'survey' || part === 'threads';

export const erasureMachine: RowMachine<ErasureRow, ErasureInput> = {
  name: 'erasures',
  format: 1,
  decide(row, input, { now }) {
    if (!row) {
      if (input.type !== 'request') return [];
      return [
        {
          by: input.by,
          isOfUser: input.isOfUser,
          awaited: ['survey'],
          since: now,
          isErased: false,
          isFinal: false,
        },
      ];
    }
    const { survey, awaited, isFinal } = row;
    if (!survey && input.type === 'surveyed')
      return [
        after({ ...row, user: row.isOfUser ? input.user : undefined }, 'survey', input.survey, now),
      ];
    // The run was asked for alone, and now its user is too.
    if (!survey)
      return input.type === 'request' && input.isOfUser && !row.isOfUser
        ? [{ ...row, isOfUser: true }]
        : [];
    if (input.type === 'erased' && input.isFinal === isFinal && awaited.includes(input.part))
      return [after(row, input.part, survey, now)];
    const mayRemove = awaited.length === 0 && !isFinal && now >= removableAt(row, survey);
    return mayRemove ? [{ ...row, awaited: ['erasures'], since: now, isFinal: true }] : [];
  },
  owed: ({ by, user = '', survey, awaited, isFinal }, { tenant, id: runId }) =>
    awaited.map((part): Outgoing => {
      if (part === 'ledger') return eraseUserOrder(tenant, user, runId);
      const { turn, ids } = survey ?? {};
      const body = {
        type: 'erase',
        runId,
        part,
        isFinal,
        by,
        ids: ids?.[part] ?? [],
        turn,
      } as const;
      const key = `${tenant}/${part === 'threads' ? turn?.threadId : runId}`;
      const topic = part === 'survey' ? 'erasures' : part;
      return { topic, key, id: `erase/${runId}/${part}/${isFinal}`, tenant, body };
    }),
  dueAt(row, now) {
    const { survey, awaited, since, isFinal } = row;
    if (awaited.length === 0) return survey && !isFinal ? removableAt(row, survey) : null;
    if (!isWaiting(row)) return remindAt(since, now);
    const tenth = Math.ceil((now - since) / 10);
    return now + Math.min(Math.max(tenth, SOONEST_RECHECK_MS), LATEST_RECHECK_MS);
  },
};
