import type { Outgoing } from '@belay/bus';
import type { Charge, CommandRef } from '@belay/messages';
import type { Key } from '@belay/store';
import { closeOf } from '../machine/model/lease.ts';
import type { RunState } from '../machine/state.ts';
import type { RunJournal } from '../threads/run-journal.ts';

const ENTRIES_IN_A_READ = 100;

/** Answers the ledger about a hold whose close has not reached it. The journal has the charges. */
export async function closeOverdue(
  journal: RunJournal,
  key: Key,
  run: RunState | undefined,
  { id, grant }: CommandRef & { grant: number },
): Promise<Outgoing[]> {
  const open = run && !run.ending ? [run.lease?.id, run.step.at === 'model' && run.step.id] : [];
  if (open.includes(id)) return [];

  const close = { id, grant, charges: [] as Charge[] };
  let isUnderIt = false;
  for (let after = 0, read = ENTRIES_IN_A_READ; read === ENTRIES_IN_A_READ; after += read) {
    const entries = await journal.history(key, after, ENTRIES_IN_A_READ);
    for (const event of entries.flatMap(({ events }) => events)) {
      if (event.type === 'model.requested' && !event.isDrawn) isUnderIt = event.id === id;
      if (!isUnderIt || !('charge' in event)) continue;
      close.grant = event.hold?.grant ?? close.grant;
      if (event.charge) close.charges.push(event.charge);
    }
    read = entries.length;
  }
  return closeOf(key, close);
}
