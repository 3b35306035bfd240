import type { Actor, Pause, TenantPolicy } from '@belay/messages';
import type { Key } from '@belay/store';

/** What holds for a whole tenant, whichever agent version a run is on. */
export interface Settings {
  policy: TenantPolicy;
  pauses: Pause[];
}

export const NO_SETTINGS: Settings = { policy: { rules: [] }, pauses: [] };

export type SettingsEvent = { by: Actor } & (
  | { type: 'policy.saved'; policy: TenantPolicy }
  | { type: 'pause.set' | 'pause.lifted'; pause: Pause }
);

export const settingsKeyOf = (tenant: string): Key => ({ tenant, id: 'settings' });

/** The gateway decides what enters it. */
export const SETTINGS_JOURNAL = {
  name: 'tenant_settings',
  format: 1,
  evolve(settings: Settings | undefined, event: SettingsEvent): Settings {
    const { policy, pauses } = settings ?? NO_SETTINGS;
    if (event.type === 'policy.saved') return { policy: event.policy, pauses };
    const others = pauses.filter(({ id }) => id !== event.pause.id);
    return { policy, pauses: event.type === 'pause.set' ? [...others, event.pause] : others };
  },
};
