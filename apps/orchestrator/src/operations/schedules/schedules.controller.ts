import { CallerOf } from '@belay/access';
import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { idOf, Serves } from '@belay/http';
import type {
  Bodies,
  Caller,
  ListQuery,
  Page,
  Schedule,
  ScheduleDefinition,
  SchedulePause,
  ScheduleResume,
  ScheduleTick,
  ScheduleTrigger,
} from '@belay/messages';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ScheduleDriver } from './schedule-driver.ts';
import { Schedules } from './schedules.ts';

const Name = (): ParameterDecorator => Param('name', idOf('schedule'));

@Controller()
export class SchedulesController {
  constructor(
    private readonly schedules: Schedules,
    private readonly driver: ScheduleDriver,
  ) {}

  @Serves('GET /v1/schedules')
  list(@CallerOf() caller: Caller, @Query() query: ListQuery): Promise<Page<Schedule>> {
    return this.schedules.list(caller, query);
  }

  @Serves('PUT /v1/schedules/:name')
  save(
    @CallerOf() caller: Caller,
    @Param('name') name: string,
    @Body() definition: ScheduleDefinition,
  ): Promise<Schedule> {
    return this.schedules.save(caller, name, definition);
  }

  @Serves('GET /v1/schedules/:name')
  get(@CallerOf() caller: Caller, @Name() name: string): Promise<Schedule> {
    return this.schedules.get(caller, name);
  }

  @Serves('DELETE /v1/schedules/:name')
  remove(@CallerOf() caller: Caller, @Name() name: string): Promise<Schedule> {
    return this.schedules.remove(caller, name);
  }

  @Serves('POST /v1/schedules/:name/pause')
  pause(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body() request: SchedulePause = {},
  ): Promise<Schedule> {
    return this.schedules.pause(caller, name, request);
  }

  @Serves('POST /v1/schedules/:name/resume')
  resume(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body() request: ScheduleResume = {},
  ): Promise<Schedule> {
    return this.schedules.resume(caller, name, request);
  }

  @Serves('POST /v1/schedules/:name/trigger')
  trigger(
    @CallerOf() caller: Caller,
    @Name() name: string,
    @Body() request: ScheduleTrigger = {},
  ): Promise<ScheduleTick> {
    return this.schedules.trigger(caller, name, request);
  }

  @Consume('schedules')
  onDue(batch: Incoming<Bodies['schedules']>[]): Promise<Refusal[]> {
    return this.driver.onDue(batch);
  }
}
