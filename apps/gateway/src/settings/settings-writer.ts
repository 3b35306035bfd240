import {
  checkName,
  KnownNames,
  NO_SETTINGS,
  type Settings,
  SETTINGS_FRESH_MS,
  type SettingsEvent,
  settingsKeyOf,
} from '@belay/access';
import { Config } from '@belay/config';
import { deriveId, Durable, type Host, JournalStorage, type Outcome } from '@belay/durable';
import {
  type Caller,
  type Pause,
  type PauseRequest,
  type PolicyRequest,
  type TenantPolicy,
  validationFailed,
} from '@belay/messages';
import { checkRules, errorsAt, under } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import { checkNewTools } from './rule-slips.ts';
import { type SettingsInput, settingsMachine } from './settings-machine.ts';

/** For a decision that read the old settings at the last moment, and has yet to be written. */
const MARGIN_MS = 250;

@Injectable()
export class SettingsWriter {
  private readonly host: Host<Settings, SettingsInput, SettingsEvent>;
  private readonly names: KnownNames;

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
  ) {
    this.host = durable.host(settingsMachine, new JournalStorage(durable.store, settingsMachine));
    this.names = new KnownNames(durable, config);
  }

  async read(tenant: string): Promise<Settings> {
    return (await this.host.read(settingsKeyOf(tenant))) ?? NO_SETTINGS;
  }

  async savePolicy(
    caller: Caller,
    { force, replaces, ...policy }: PolicyRequest,
  ): Promise<TenantPolicy> {
    const { tenant } = caller;
    const unknown = (policy.models ?? []).flatMap((model, i) => {
      const isKnown = /[*?]/.test(model) || this.config.model(model);
      return errorsAt(`models[${i}]`, !isKnown && this.config.describeMissing(model));
    });
    const { rules: before } = (await this.read(tenant)).policy;
    const slips = force ? [] : checkNewTools(policy.rules, before, await this.names.of(tenant));
    const errors = [...under('rules', checkRules(policy.rules)), ...unknown, ...slips];
    if (errors.length > 0) throw validationFailed(errors);
    await this.change({ type: 'save', caller, policy, replaces });
    return policy;
  }

  /** Each person's pause is their own, so that one who lifts theirs does not undo another's. */
  async pause(caller: Caller, { force, ...request }: PauseRequest): Promise<Pause> {
    if (!force && !request.tenant) {
      const known = await this.names.of(caller.tenant);
      const slips = (['agent', 'tool'] as const).flatMap((kind) =>
        checkName(known, kind, request[kind]),
      );
      if (slips.length > 0) throw validationFailed(slips);
    }
    const { actor: by } = caller;
    const scope = [request.agent ?? '', request.tool ?? ''];
    const id = deriveId('pause', by.via, by.name, ...scope);
    const pause = { id, ...request, by, at: new Date(this.durable.clock.now()).toISOString() };
    const { state } = await this.change({ type: 'pause', caller, pause });
    return state?.pauses.find((one) => one.id === id) ?? pause;
  }

  async lift(caller: Caller, id: string): Promise<Pause> {
    const { events } = await this.change({ type: 'lift', caller, id });
    return (events[0] as { pause: Pause }).pause;
  }

  /** Answers once every process's copy is too old to use, so the change then holds everywhere. */
  private async change(input: SettingsInput): Promise<Outcome<Settings, SettingsEvent>> {
    const outcome = await this.host.submit(settingsKeyOf(input.caller.tenant), input);
    await new Promise<void>((resume) =>
      this.durable.clock.after(SETTINGS_FRESH_MS + MARGIN_MS, resume),
    );
    return outcome;
  }
}
