import type { Outgoing } from '@belay/bus';
import type { CommandRef } from '@belay/messages';
import type { Key } from '@belay/store';
import type { Close } from '../machine/events.ts';
import { closeOf } from '../machine/model/lease.ts';
import type { RunState } from '../machine/state.ts';
import type { RunJournal } from '../threads/run-journal.ts';

const ENTRIES_IN_A_READ = 100;

/** One for each hold that the run has asked for. */
export async function closesIn(journal: RunJournal, key: Key): Promise<Close[]> {
  const closes: Close[] = [];
  for (let after = 0, read = ENTRIES_IN_A_READ; read === ENTRIES_IN_A_READ; after += read) {
    const entries = await journal.history(key, after, ENTRIES_IN_A_READ);
    for (const event of entries.flatMap(({ events }) => events)) {
      if (event.type === 'run.erased') return event.closes ?? closes;
      if (event.type === 'model.requested' && !event.isDrawn)
        closes.push({ id: event.id, charges: [] });
      const close = closes.at(-1);
      if (!close || !('charge' in event)) continue;
      close.grant ??= event.hold?.grant;
      if (event.charge) close.charges.push(event.charge);
    }
    read = entries.length;
  }
  return closes;
}

/** Answers the ledger about a hold whose close has not reached it. */
export async function closeOverdue(
  journal: RunJournal,
  key: Key,
  run: RunState | undefined,
  { id, grant: asked }: CommandRef & { grant: number },
): Promise<Outgoing[]> {
  const open = run && !run.ending ? [run.lease?.id, run.step.at === 'model' && run.step.id] : [];
  if (open.includes(id)) return [];
  const { grant = asked, charges = [] } =
    (await closesIn(journal, key)).find((one) => one.id === id) ?? {};
  return closeOf(key, { id, grant, charges });
}
