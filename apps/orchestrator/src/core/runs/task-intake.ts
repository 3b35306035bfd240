import type { Incoming, Refusal } from '@belay/bus';
import { hasFiles } from '@belay/files';
import type { Task } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { RunQuota } from './run-quota.ts';
import { runOfTask, Runs } from './runs.ts';
import { StartTurns } from './start-turns.ts';

/** Starts the tasks of `belay.tasks`. Those that would keep another tenant's waiting go to their own lane. */
@Injectable()
export class TaskIntake {
  constructor(
    private readonly runs: Runs,
    private readonly quota: RunQuota,
    private readonly turns: StartTurns,
  ) {}

  async take(batch: Incoming<Task>[]): Promise<Refusal[]> {
    const byTenant = new Map<string, Incoming<Task>[]>();
    for (const task of batch)
      if (!byTenant.get(task.tenant)?.push(task)) byTenant.set(task.tenant, [task]);
    const taken = [...byTenant].map(([tenant, tasks]) =>
      tasks[0]?.mayDefer ? this.fromTopic(tenant, tasks) : this.fromLane(tenant, tasks),
    );
    return (await Promise.all(taken)).flat();
  }

  private async fromTopic(tenant: string, tasks: Incoming<Task>[]): Promise<Refusal[]> {
    const isFree = !this.turns.isBusy(tenant) && (await this.quota.hasRoom(tenant));
    const share = tasks.slice(0, isFree ? this.turns.shareOf(tenant) : 0);
    // A PDF may take long to read.
    const slow = share.findIndex(({ body }) => hasFiles(body.input));
    const now = slow < 0 ? share : share.slice(0, slow);
    const later = tasks
      .slice(now.length)
      .map((message) => ({ message, reason: 'It waits for its turn.', isDeferred: true }));
    return [...(await this.start(tenant, now)), ...later];
  }

  private async fromLane(tenant: string, tasks: Incoming<Task>[]): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    while (tasks.length > 0) {
      await this.quota.untilRoom(tenant);
      refusals.push(...(await this.start(tenant, tasks.splice(0, this.turns.shareOf(tenant)))));
    }
    return refusals;
  }

  private async start(tenant: string, tasks: Incoming<Task>[]): Promise<Refusal[]> {
    if (tasks.length === 0) return [];
    this.quota.noteTasks(tasks.map(runOfTask));
    return this.turns.take(tenant, () => this.runs.onTasks(tasks), tasks.length);
  }
}
