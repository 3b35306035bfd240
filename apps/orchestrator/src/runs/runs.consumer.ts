import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { Runs } from './runs.ts';

@Controller()
export class RunsConsumer {
  constructor(private readonly runs: Runs) {}

  @Consume('tasks')
  onTasks(batch: Incoming<Bodies['tasks']>[]): Promise<Refusal[]> {
    return this.runs.onTasks(batch);
  }

  @Consume('runs')
  onReplies(batch: Incoming<Bodies['runs']>[]): Promise<Refusal[]> {
    return this.runs.onReplies(batch);
  }
}
