import { type Durable, JournalStorage, NOTHING_STORED, type Stored } from '@belay/durable';
import { LRUCache } from 'lru-cache';
import {
  NO_SETTINGS,
  type Settings,
  SETTINGS_JOURNAL,
  type SettingsEvent,
  settingsKeyOf,
} from './journal.ts';

/** No process acts on settings that it began to read longer ago than this. */
export const SETTINGS_FRESH_MS = 1000;

/** A change is acknowledged only this long after every process has stopped reading the old settings. */
export const STALLED_MS = 250;

interface Reading {
  startedAt: number;
  stored: Promise<Stored<Settings>>;
  settings: Promise<Settings>;
}

/** Reads tenants' settings for the hot path. When the store is down it throws, and nothing is handed out. */
export class TenantSettings {
  private readonly journal: JournalStorage<Settings, SettingsEvent>;
  private readonly readings = new LRUCache<string, Reading>({ max: 10_000 });

  constructor(private readonly durable: Durable) {
    this.journal = new JournalStorage(durable.store, SETTINGS_JOURNAL);
  }

  readonly of = (tenant: string): Promise<Settings> => {
    const last = this.readings.get(tenant);
    const now = this.durable.clock.steady();
    if (last && now - last.startedAt < SETTINGS_FRESH_MS) return last.settings;

    const stored = this.read(tenant, last);
    const settings = stored.then(({ state }) => state ?? NO_SETTINGS);
    this.readings.set(tenant, { startedAt: now, stored, settings });
    settings.catch(() => this.readings.delete(tenant));
    return settings;
  };

  /** For the last look before an action. A change may have been acknowledged while a read stalled, so that is made again. */
  async current(tenant: string): Promise<Settings> {
    for (;;) {
      const since = this.durable.clock.steady();
      const settings = await this.of(tenant);
      if (this.durable.clock.steady() - since < STALLED_MS) return settings;
    }
  }

  private async read(tenant: string, last: Reading | undefined): Promise<Stored<Settings>> {
    const base = (await last?.stored) ?? NOTHING_STORED;
    const [latest = base] = await this.journal.refresh([{ key: settingsKeyOf(tenant), base }]);
    return latest;
  }
}
