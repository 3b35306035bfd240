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

  private async read(tenant: string, last: Reading | undefined): Promise<Stored<Settings>> {
    const base = (await last?.stored) ?? NOTHING_STORED;
    const [latest = base] = await this.journal.refresh([{ key: settingsKeyOf(tenant), base }]);
    return latest;
  }
}
