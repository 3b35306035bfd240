import { NO_SETTINGS, type Settings, SETTINGS_JOURNAL, type SettingsEvent } from '@belay/access';
import { auditOf } from '@belay/bus';
import type { Machine } from '@belay/durable';
import {
  BelayError,
  type Caller,
  canonicalJson,
  type Pause,
  type TenantPolicy,
  validationFailed,
} from '@belay/messages';

/** Each hand-out looks at all of them. */
const MAX_PAUSES = 1000;

export type SettingsInput = { caller: Caller } & (
  | { type: 'save'; policy: TenantPolicy; replaces?: TenantPolicy }
  | { type: 'pause'; pause: Pause }
  | { type: 'lift'; id: string }
);

function requireMayLift({ actor, roles }: Caller, { by }: Pause): void {
  const isByOperator = by.via === 'operator';
  if (isByOperator ? actor.via === 'operator' : roles.includes('admin') || by.name === actor.name)
    return;
  const who = isByOperator ? 'the admin key' : `${by.name} or an admin`;
  throw new BelayError('forbidden', `Only ${who} may lift this pause.`);
}

function decide({ policy, pauses }: Settings, input: SettingsInput): SettingsEvent[] {
  const by = input.caller.actor;
  if (input.type === 'save') {
    const present = canonicalJson(policy);
    if (present === canonicalJson(input.policy)) return [];
    if (input.replaces && present !== canonicalJson(input.replaces))
      throw new BelayError('conflict', 'The policy has changed since you read it. Read it again.');
    return [{ type: 'policy.saved', policy: input.policy, by }];
  }
  if (input.type === 'pause') {
    if (pauses.some(({ id }) => id === input.pause.id)) return [];
    if (pauses.length < MAX_PAUSES || input.pause.tenant)
      return [{ type: 'pause.set', pause: input.pause, by }];
    const message = `A tenant may have ${MAX_PAUSES} pauses. Lift some, or pause the whole tenant.`;
    throw validationFailed([{ path: '', message }]);
  }
  const pause = pauses.find(({ id }) => id === input.id);
  if (!pause)
    throw new BelayError('not_found', 'There is no such pause. GET /v1/pauses lists them.');
  requireMayLift(input.caller, pause);
  return [{ type: 'pause.lifted', pause, by }];
}

function detailsOf(event: SettingsEvent): Record<string, unknown> {
  if (event.type === 'store.restored') return { backupAt: event.backupAt };
  return event.type === 'policy.saved' ? event.policy : event.pause;
}

export const settingsMachine: Machine<Settings, SettingsInput, SettingsEvent> = {
  ...SETTINGS_JOURNAL,
  decide: (settings = NO_SETTINGS, input) => (input.type === 'tick' ? [] : decide(settings, input)),
  project({ tenant, seq, now, event }) {
    const data = detailsOf(event);
    return [auditOf(tenant, seq, { type: event.type, at: now, actor: event.by, data })];
  },
  owed: () => [],
  dueAt: () => null,
};
