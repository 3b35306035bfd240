import type { ToolJob } from '@belay/messages';
import type { Report } from '../calls/state.ts';

export interface Assignment {
  tenant: string;
  job: ToolJob;
  traceparent: string;
  /** Aborts on a cancel, a lost lease or a stop. */
  signal: AbortSignal;
}

export type Done = Pick<Report, 'result' | 'error' | 'mayHaveActed'>;

/** Serves calls inside tool-runner, where a user's worker would outside it. */
export interface Resident {
  maxConcurrent: number;
  /** A throw leaves the outcome unknown. */
  perform(assignment: Assignment): Promise<Done>;
}

/** The queue of a call that no user's worker may claim. */
export function residenceOf({ mcp, isOfSkill }: ToolJob): string | undefined {
  return isOfSkill ? 'skills' : mcp && `mcp/${mcp.server}`;
}
