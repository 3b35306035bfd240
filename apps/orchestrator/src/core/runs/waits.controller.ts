import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type { Answer, Caller, OutsideEvent, Run } from '@belay/messages';
import { Body, Controller, Param } from '@nestjs/common';
import { viewFor } from '../users/user-view.ts';
import { viewOf } from './run-view.ts';
import { Waits } from './waits.ts';

@Controller()
export class WaitsController {
  constructor(private readonly waits: Waits) {}

  @Serves('POST /v1/runs/:id/answers')
  async answer(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Body() answer: Answer,
  ): Promise<Run> {
    return viewFor(caller, await this.waits.answer(caller, id, answer));
  }

  @Serves('POST /v1/runs/:id/events')
  async send(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Body() event: OutsideEvent,
  ): Promise<Run> {
    return viewOf(await this.waits.send(caller, id, event));
  }
}
