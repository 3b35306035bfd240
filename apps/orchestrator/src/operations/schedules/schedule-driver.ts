import { type Settings, TenantSettings } from '@belay/access';
import { auditOf, type Incoming, type Refusal } from '@belay/bus';
import { Durable, type Host, RowStorage } from '@belay/durable';
import { BelayError, type Bodies } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { RunQuota } from '../../core/runs/run-quota.ts';
import { Runs } from '../../core/runs/runs.ts';
import { Threads } from '../../core/threads/threads.ts';
import { type ScheduleInput, scheduleMachine } from './schedule-machine.ts';
import type { LiveSchedule, ScheduleRow, Waiting } from './state.ts';

/** An outage is thrown on, so that the message comes again. */
function refusalOf(error: unknown): string {
  if (error instanceof BelayError && error.code !== 'unavailable') return error.message;
  throw error;
}

/** Does what a schedule's row waits for, and reports back. Any replica may do any step twice. */
@Injectable()
export class ScheduleDriver {
  readonly rows: RowStorage<ScheduleRow, 'all'>;
  readonly host: Host<ScheduleRow, ScheduleInput, ScheduleRow, Settings>;

  constructor(
    private readonly durable: Durable,
    settings: TenantSettings,
    private readonly runs: Runs,
    private readonly threads: Threads,
    private readonly quota: RunQuota,
  ) {
    this.rows = new RowStorage<ScheduleRow, 'all'>(durable.store, scheduleMachine, {
      indexes: ['all'],
      listing: ({ live }) => live && { position: live.name, keys: { all: 'all' } },
    });
    this.host = durable.hostRows(scheduleMachine, this.rows, settings.of);
  }

  async onDue(batch: Incoming<Bodies['schedules']>[]): Promise<Refusal[]> {
    const keys = new Map(
      batch.map(({ tenant, body }) => [`${tenant}/${body.name}`, { tenant, id: body.name }]),
    );
    await Promise.all([...keys.values()].map((key) => this.advance(key)));
    return [];
  }

  /** Takes the first waiting tick as far as it can go now. The row then asks again for the next. */
  async advance(key: Key): Promise<LiveSchedule | undefined> {
    // Not a read, so that the row hears of a restore before anything starts.
    const row = await this.report(key, { type: 'tick' });
    await this.tell(key, row);
    let schedule = row?.live;
    const [tick] = schedule?.line ?? [];
    if (schedule && tick && !schedule.starting) schedule = await this.look(key, schedule, tick);
    if (!schedule?.starting) return schedule;

    const {
      request,
      by,
      tick: { runId },
    } = schedule.starting;
    const refusal = await this.threads
      .start({ tenant: key.tenant, ...by }, request)
      .then(() => undefined, refusalOf);
    return (await this.report(key, { type: 'started', runId, refusal }))?.live;
  }

  private async tell(key: Key, row: ScheduleRow | undefined): Promise<void> {
    if (!row?.untold.length) return;
    await this.durable.send(
      row.untold.map(({ revision, ...change }) =>
        auditOf(key.tenant, `${key.id}/${revision}/${change.at}`, change),
      ),
    );
    await this.report(key, { type: 'told', revision: row.revision });
  }

  private async look(
    key: Key,
    { openRunIds, saved }: LiveSchedule,
    { runId, overlap, trigger }: Waiting,
  ): Promise<LiveSchedule | undefined> {
    const { tenant } = key;
    const { actor } = trigger?.by ?? saved.by;
    const ended = await Promise.all(
      openRunIds.map(async (id) => {
        const run = await this.runs.host.read({ tenant, id });
        if (!run || run.ending) return [id];
        if (overlap === 'cancel') await this.runs.cancel({ tenant, actor }, id).catch(refusalOf);
        return [];
      }),
    );
    const hasRoom = (await this.quota.admit(tenant, runId).catch(refusalOf)) === undefined;
    const look = { runId, endedRunIds: ended.flat(), hasRoom };
    return (await this.report(key, { type: 'looked', ...look }))?.live;
  }

  private async report(key: Key, input: ScheduleInput): Promise<ScheduleRow | undefined> {
    return (await this.host.submit(key, input)).state;
  }
}
