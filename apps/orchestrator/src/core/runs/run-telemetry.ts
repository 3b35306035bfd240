import { Durable } from '@belay/durable';
import { Injectable } from '@nestjs/common';
import { idsOf } from '../machine/run-machine.ts';
import type { RunState } from '../machine/state.ts';
import { summaryOf } from './run-view.ts';
import { Runs } from './runs.ts';

const ABOUT_REPEATS =
  'the model repeated a call, which was not made again. If it should be, mark the tool readOnly, idempotent or repeatable';

const repeatedIn = (run: RunState | undefined): string[] =>
  (run && !run.ending && run.repeatedTools) || [];

/** A line in the log and a count for each run that ends, and a line for each tool that a model repeats. */
@Injectable()
export class RunTelemetry {
  constructor({ log, metrics }: Durable, runs: Runs) {
    runs.host.watch((run, before) => {
      for (const tool of repeatedIn(run).slice(repeatedIn(before).length))
        log.warn({ tenant: run.tenant, ...idsOf(run), agent: run.head.agent, tool }, ABOUT_REPEATS);
      if (!run.ending || before?.ending) return;
      const { agent, status, error, usage } = summaryOf(run);
      const tenant = run.tenant;
      const code = error?.code;
      metrics.count('belay_runs_ended_total', { tenant, status, code: code ?? '' });
      const fields = { tenant, ...idsOf(run), agent, status, code };
      log.info({ ...fields, costUsd: usage.costUsd }, 'a run ended');
    });
  }
}
