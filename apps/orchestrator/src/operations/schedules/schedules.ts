import { seesAgent } from '@belay/access';
import { Durable } from '@belay/durable';
import {
  Id,
  type ListQuery,
  type Page,
  type Schedule,
  type ScheduleDefinition,
  type SchedulePause,
  type ScheduleResume,
  type ScheduleTick,
  type ScheduleTrigger,
  validationFailed,
} from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Agents, type Requester } from '../../agents/agents.ts';
import { namingTheId } from '../../core/runs/naming-the-id.ts';
import { Runs } from '../../core/runs/runs.ts';
import { type Request, visibleTo } from './decide-changes.ts';
import { checkAgainst, requireValid } from './schedule-checks.ts';
import { ScheduleDriver } from './schedule-driver.ts';
import { ticksOf, viewOf } from './schedule-view.ts';
import { isoOf, type LiveSchedule, runIdOfTrigger, type Starter } from './state.ts';

const MAX_SCHEDULES = 1000;

const starterOf = ({ actor, agents }: Requester): Starter => ({ actor, agents });

/** What callers ask of schedules. */
@Injectable()
export class Schedules {
  constructor(
    private readonly durable: Durable,
    private readonly driver: ScheduleDriver,
    private readonly agents: Agents,
    private readonly runs: Runs,
  ) {}

  async save(
    requester: Requester,
    name: string,
    definition: ScheduleDefinition,
  ): Promise<Schedule> {
    const [fault] = Id.safeParse(name).error?.issues ?? [];
    if (fault) throw validationFailed([{ path: 'name', message: fault.message }]);
    requireValid(definition, this.durable.clock.now());
    const agent = await this.agents.get(requester, definition.agent, definition.agentVersion);
    const errors = await checkAgainst(
      agent.definition,
      definition,
      this.agents.allowanceOf(requester.tenant),
    );
    if (errors.length > 0) throw validationFailed(errors);
    await this.requireRoom(requester.tenant, name);
    return this.change(requester, name, { type: 'save', definition, by: starterOf(requester) });
  }

  async get(requester: Requester, name: string): Promise<Schedule> {
    return viewOf(await this.read(requester, name), this.durable.clock.now());
  }

  async list(requester: Requester, query: ListQuery): Promise<Page<Schedule>> {
    const { items, next } = await this.driver.rows.search(
      { tenant: requester.tenant, index: 'all', anyOf: ['all'], ...query },
      ({ live }) => live !== undefined && seesAgent(requester, live.definition.agent),
    );
    const now = this.durable.clock.now();
    return { items: items.flatMap(({ live }) => (live ? viewOf(live, now) : [])), next };
  }

  pause(requester: Requester, name: string, { reason }: SchedulePause): Promise<Schedule> {
    return this.change(requester, name, { type: 'pause', reason, by: starterOf(requester) });
  }

  resume(requester: Requester, name: string, { missed }: ScheduleResume): Promise<Schedule> {
    return this.change(requester, name, { type: 'resume', missed, by: starterOf(requester) });
  }

  async trigger(
    requester: Requester,
    name: string,
    { id = this.durable.clock.token(), overlap }: ScheduleTrigger,
  ): Promise<ScheduleTick> {
    const key = { tenant: requester.tenant, id: name };
    const tickIn = (schedule: LiveSchedule | undefined): ScheduleTick | undefined =>
      schedule && ticksOf(schedule).find(({ trigger }) => trigger === id);

    // The row forgets old triggers, but their runs stay.
    const before = await this.read(requester, name);
    const runId = runIdOfTrigger(before, id);
    const run = tickIn(before) ? undefined : await this.runs.host.read({ ...key, id: runId });
    if (run) return { at: isoOf(run.createdAt), trigger: id, status: 'started', runId };

    const request = { type: 'trigger', id, overlap, by: starterOf(requester) } as const;
    const { events, state } = await this.driver.host.submit(key, request).catch(namingTheId(id));
    const joined = tickIn((events[0] ?? state)?.live) as ScheduleTick;
    return tickIn(await this.driver.advance(key).catch(namingTheId(id))) ?? joined;
  }

  async remove(requester: Requester, name: string): Promise<Schedule> {
    const last = await this.get(requester, name);
    const request = { type: 'delete', by: starterOf(requester) } as const;
    await this.driver.host.submit({ tenant: requester.tenant, id: name }, request);
    const recentTicks = last.recentTicks.filter(({ status }) => status !== 'waiting');
    return { ...last, status: 'deleted', nextTicks: [], recentTicks };
  }

  private async read(requester: Requester, name: string): Promise<LiveSchedule> {
    return visibleTo(
      requester,
      await this.driver.host.read({ tenant: requester.tenant, id: name }),
      name,
    );
  }

  private async change(requester: Requester, name: string, request: Request): Promise<Schedule> {
    const key = { tenant: requester.tenant, id: name };
    const { events, state } = await this.driver.host.submit(key, request);
    // A later request of the same batch may have deleted it.
    return viewOf(visibleTo(requester, events[0] ?? state, name), this.durable.clock.now());
  }

  private async requireRoom(tenant: string, name: string): Promise<void> {
    if ((await this.driver.host.read({ tenant, id: name }))?.live) return;
    const [{ rows = 0 } = {}] = await this.driver.rows.count('all', tenant);
    const message = `A tenant can have ${MAX_SCHEDULES} schedules. Delete one first.`;
    if (rows >= MAX_SCHEDULES) throw validationFailed([{ path: 'name', message }]);
  }
}
