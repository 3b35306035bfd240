import { CallerOf } from '@belay/access';
import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { idOf, Serves } from '@belay/http';
import type { Bodies, Caller, Thread } from '@belay/messages';
import { Controller, Param } from '@nestjs/common';
import { Threads } from './threads.ts';

@Controller()
export class ThreadsController {
  constructor(private readonly threads: Threads) {}

  @Serves('GET /v1/threads/:id')
  get(@CallerOf() caller: Caller, @Param('id', idOf('thread')) id: string): Promise<Thread> {
    return this.threads.get(caller, id);
  }

  @Consume('threads')
  onCommands(batch: Incoming<Bodies['threads']>[]): Promise<Refusal[]> {
    return this.threads.onCommands(batch);
  }
}
