import { NO_SETTINGS, SETTINGS_JOURNAL, type SettingsEvent, settingsKeyOf } from '@belay/access';
import { JournalStorage, NOTHING_STORED } from '@belay/durable';
import type { Store } from '@belay/store';

const OPERATOR = { name: 'operator', via: 'operator' } as const;

/** Pauses a tenant and counts the restore. No service runs yet, so an alarm has the audit told later. */
export async function markRestored(
  store: Store,
  tenant: string,
  backupAt: string | null,
  now: number,
): Promise<void> {
  const journal = new JournalStorage(store, SETTINGS_JOURNAL);
  const key = settingsKeyOf(tenant);
  const [base = NOTHING_STORED] = await journal.refresh([{ key, base: NOTHING_STORED }]);
  const reason = `The store was restored${backupAt ? ` to ${backupAt}` : ''}.`;
  const at = new Date(now).toISOString();
  const pause = { id: 'restore', tenant: true, reason, by: OPERATOR, at } as const;
  const events: SettingsEvent[] = [
    { type: 'store.restored', backupAt, by: OPERATOR },
    { type: 'pause.set', pause, by: OPERATOR },
  ];
  const state = events.reduce(
    (before, event) => SETTINGS_JOURNAL.evolve(before, event, { now }),
    base.state ?? NO_SETTINGS,
  );
  const [stored] = await journal.commit([
    { key, base, events, state, now, dueAt: now, needsAlarm: true, unpublished: [], published: 0 },
  ]);
  if (!stored) throw new Error('A gateway is using this store. Stop every service first.');
}
