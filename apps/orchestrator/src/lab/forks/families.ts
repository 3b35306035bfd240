import { Durable, RowStorage } from '@belay/durable';
import { BelayError, type Effect } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { isErased, type RunState } from '../../core/machine/state.ts';
import { Runs } from '../../core/runs/runs.ts';
import { effectsOf, type Journal } from './recorded-effects.ts';

/** A newcomer reads the journal of each. */
const MAX_FORKS = 100;

interface Member {
  id: string;
  /** Absent for a resumption. */
  forks?: string;
}

/** What the rest of a family has done, beyond what one of its runs knows. */
export interface Kin {
  effects: Effect[];
  /** The ids of those that may still make calls. */
  open: string[];
}

export const familyOf = ({ id, head }: RunState): string => head.family ?? id;

const nameOf = ({ source }: Effect): string => `${source.runId} ${source.seq}`;

/** A run with its forks and resumptions, and theirs. They do one piece of work, so they share its effects. */
@Injectable()
export class Families {
  private readonly rows: RowStorage<Member[]>;

  constructor(
    durable: Durable,
    private readonly runs: Runs,
  ) {
    this.rows = new RowStorage(durable.store, { name: 'run_families', format: 1 });
  }

  /**
   * Adds a member, unless `prepare` throws. The row's version puts newcomers in a line, so of two
   * that come at once the later one knows of the earlier.
   */
  async join<Plan>(
    source: RunState,
    newcomer: Member,
    prepare: (kin: Kin) => Promise<Plan>,
  ): Promise<Plan> {
    const key = { tenant: source.tenant, id: familyOf(source) };
    for (;;) {
      const { version, state: members = [] } = await this.rows.latest(key);
      const others = members.filter(({ id }) => id !== newcomer.id);
      const forks = others.filter((member) => member.forks).length;
      if (newcomer.forks && forks >= MAX_FORKS)
        throw new BelayError('conflict', `A run can have ${MAX_FORKS} forks. Use a trial instead.`);
      const ids = forks > 0 || newcomer.forks ? [key.id, ...others.map(({ id }) => id)] : [];
      const plan = await prepare(await this.kinOf(source, ids));
      if (others.length < members.length) return plan;
      const state = [...members, newcomer];
      const [hasLanded] = await this.rows.put([{ key, version: version + 1, state }]);
      if (hasLanded) return plan;
    }
  }

  /** What a resumption would be told of its forks, if it joined now. */
  async kinNow(source: RunState): Promise<Kin> {
    const first = familyOf(source);
    const [members = []] = await this.rows.get([{ tenant: source.tenant, id: first }]);
    const ids = members.some(({ forks }) => forks) ? [first, ...members.map(({ id }) => id)] : [];
    return this.kinOf(source, ids);
  }

  async forksOf(run: RunState): Promise<string[]> {
    const [members = []] = await this.rows.get([{ tenant: run.tenant, id: familyOf(run) }]);
    return members.flatMap(({ id, forks }) => (forks === run.id ? id : []));
  }

  /** Each run that a family began with takes its row along. */
  forget(keys: Key[]): Promise<void> {
    return this.rows.remove(keys);
  }

  /** Undefined if it never started, or was erased. */
  async journalOf({ tenant, id }: Key): Promise<Journal | undefined> {
    const entries = await this.runs.journal.selfContained({ tenant, id });
    const [first, ...rest] = entries.flatMap(({ events }) => events);
    return first?.type === 'run.started' ? [first, ...rest] : undefined;
  }

  private async kinOf(source: RunState, ids: string[]): Promise<Kin> {
    const found = new Map<string, Effect>();
    const open: string[] = [];
    for (const id of ids.filter((one) => one !== source.id)) {
      const run = await this.runs.host.read({ tenant: source.tenant, id });
      if (!run?.ending) open.push(id);
      else if (!isErased(run))
        for (const effect of await this.effectsOf(run)) found.set(nameOf(effect), effect);
    }
    if (found.size > 0)
      for (const effect of await this.effectsOf(source)) found.delete(nameOf(effect));
    return { effects: [...found.values()], open };
  }

  private async effectsOf(run: Key): Promise<Effect[]> {
    const journal = await this.journalOf(run);
    return journal ? effectsOf(run, journal) : [];
  }
}
