import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type {
  Caller,
  Experiment,
  ExperimentReport,
  ListedExperiment,
  ListQuery,
  Page,
} from '@belay/messages';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { Experiments } from './experiments.ts';

@Controller()
export class ExperimentsController {
  constructor(private readonly experiments: Experiments) {}

  @Serves('GET /v1/experiments')
  list(@CallerOf() caller: Caller, @Query() query: ListQuery): Promise<Page<ListedExperiment>> {
    return this.experiments.list(caller, query);
  }

  @Serves('PUT /v1/experiments/:name')
  save(
    @CallerOf() caller: Caller,
    @Param('name', idOf('experiment')) name: string,
    @Body() report: ExperimentReport,
  ): Promise<Experiment> {
    return this.experiments.save(caller, name, report);
  }

  @Serves('GET /v1/experiments/:name')
  get(
    @CallerOf() caller: Caller,
    @Param('name', idOf('experiment')) name: string,
  ): Promise<Experiment> {
    return this.experiments.get(caller, name);
  }

  @Serves('DELETE /v1/experiments/:name')
  delete(
    @CallerOf() caller: Caller,
    @Param('name', idOf('experiment')) name: string,
  ): Promise<ListedExperiment> {
    return this.experiments.delete(caller, name);
  }
}
