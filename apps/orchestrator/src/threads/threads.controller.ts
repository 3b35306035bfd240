import { CallerOf } from '@belay/access';
import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { idOf } from '@belay/http';
import type { Bodies, Caller, Thread } from '@belay/messages';
import { Controller, Get, Param } from '@nestjs/common';
import { Threads } from './threads.ts';

@Controller('v1/threads')
export class ThreadsController {
  constructor(private readonly threads: Threads) {}

  @Get(':id')
  get(@CallerOf() caller: Caller, @Param('id', idOf('thread')) id: string): Promise<Thread> {
    return this.threads.get(caller, id);
  }

  @Consume('threads')
  onCommands(batch: Incoming<Bodies['threads']>[]): Promise<Refusal[]> {
    return this.threads.onCommands(batch);
  }
}
