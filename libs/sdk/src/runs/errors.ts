import type { Run, RunError, Usage } from '@belay/messages';
import type { RunReport, Step, ToolCall } from './report.ts';

/** It holds what the run did up to then. */
abstract class ReportedError extends Error implements RunReport {
  declare readonly run: Run;
  declare readonly steps: Step[];
  declare readonly toolCalls: ToolCall[];
  declare readonly usage: Usage;
  declare readonly costUsd: string;

  constructor(message: string, report: RunReport) {
    super(message);
    // Not enumerable, so that a logged error does not print the whole conversation.
    for (const [name, value] of Object.entries(report))
      Object.defineProperty(this, name, { value });
  }
}

export class RunFailedError extends ReportedError {
  override readonly name = 'RunFailedError';

  constructor(
    readonly code: Exclude<RunError['code'], 'timeout'> | 'cancelled',
    message: string,
    report: RunReport,
  ) {
    super(`The run ${report.run.id} ended with ${code}. ${message}`.trim(), report);
  }
}

/** After `maxActiveSeconds` the run has failed. After `timeoutSeconds` it goes on, as `run.status` shows. */
export class RunTimeoutError extends ReportedError {
  override readonly name = 'RunTimeoutError';
}
