import { CallerOf } from '@belay/access';
import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { idOf, Serves } from '@belay/http';
import {
  type Bodies,
  type Caller,
  endUserOf,
  type ListedThread,
  type Page,
  type Thread,
  type ThreadsQuery,
} from '@belay/messages';
import { Controller, Param, Query } from '@nestjs/common';
import { Threads } from './threads.ts';

@Controller()
export class ThreadsController {
  constructor(private readonly threads: Threads) {}

  @Serves('GET /v1/threads')
  list(@CallerOf() caller: Caller, @Query() query: ThreadsQuery): Promise<Page<ListedThread>> {
    return this.threads.list(caller, query);
  }

  @Serves('GET /v1/threads/:id')
  async get(@CallerOf() caller: Caller, @Param('id', idOf('thread')) id: string): Promise<Thread> {
    const thread = await this.threads.get(caller, id);
    const { usage, states, ...ofUser } = thread;
    return endUserOf(caller) === undefined ? thread : (ofUser as Thread);
  }

  @Consume('threads')
  onCommands(batch: Incoming<Bodies['threads']>[]): Promise<Refusal[]> {
    return this.threads.onCommands(batch);
  }
}
