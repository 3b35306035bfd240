import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { FailedRuns } from '../lists/failed-runs.ts';
import { RunIndex } from '../lists/run-index.ts';
import { Runs } from './runs.ts';
import { StartTurns } from './start-turns.ts';
import { TaskIntake } from './task-intake.ts';

@Controller()
export class RunsConsumer {
  constructor(
    private readonly runs: Runs,
    private readonly index: RunIndex,
    private readonly failed: FailedRuns,
    private readonly tasks: TaskIntake,
    private readonly turns: StartTurns,
  ) {}

  @Consume('tasks')
  onTasks(batch: Incoming<Bodies['tasks']>[]): Promise<Refusal[]> {
    return this.tasks.take(batch);
  }

  @Consume('runs')
  onReplies(batch: Incoming<Bodies['runs']>[]): Promise<Refusal[]> {
    this.turns.noteDelays(batch);
    return this.runs.onReplies(batch);
  }

  // No run waits for this, and a short run's start and end then make one write.
  @Consume('listings', { restMs: 300, most: 1000 })
  async onListings(batch: Incoming<Bodies['listings']>[]): Promise<Refusal[]> {
    // In this order, so that a run that is listed as failed can be resumed by a filter.
    await this.failed.note(batch);
    return this.index.note(batch);
  }
}
