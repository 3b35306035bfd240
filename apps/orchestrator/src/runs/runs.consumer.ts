import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { FailedRuns } from '../resumes/failed-runs.ts';
import { Runs } from './runs.ts';

@Controller()
export class RunsConsumer {
  constructor(
    private readonly runs: Runs,
    private readonly failed: FailedRuns,
  ) {}

  @Consume('tasks')
  onTasks(batch: Incoming<Bodies['tasks']>[]): Promise<Refusal[]> {
    return this.runs.onTasks(batch);
  }

  @Consume('runs')
  async onReplies(batch: Incoming<Bodies['runs']>[]): Promise<Refusal[]> {
    const [refusals] = await Promise.all([this.runs.onReplies(batch), this.failed.note(batch)]);
    return refusals;
  }
}
