import type { ToolJob } from '@belay/messages';
import type { Report } from '../calls/state.ts';

export interface Assignment {
  tenant: string;
  runId: string;
  job: ToolJob;
  traceparent: string;
  /** Settles this one call. */
  token: string;
  /** An earlier attempt may have taken effect. */
  isInDoubt: boolean;
  /** Aborts on a cancel, a lost lease or a stop. */
  signal: AbortSignal;
}

export type Done = Pick<Report, 'result' | 'error' | 'mayHaveActed' | 'later'>;

/** Serves calls inside tool-runner, where a user's worker would outside it. */
export interface Resident {
  maxConcurrent: number;
  /** A throw leaves the outcome unknown. */
  perform(assignment: Assignment): Promise<Done>;
}

/** This attempt changed nothing, which says nothing of an earlier one whose result was lost. */
export const undone = ({ isInDoubt }: Pick<Assignment, 'isInDoubt'>, message: string): Done =>
  isInDoubt
    ? {
        error: {
          message: `An earlier try may have run. This one: ${message}`,
          outcomeUnknown: true,
        },
      }
    : { error: { message } };

/** The queue of a call that no user's worker may claim. */
export function residenceOf({ mcp, http, isOfSkill }: ToolJob): string | undefined {
  if (isOfSkill) return 'skills';
  return http ? `http/${http.server}` : mcp && `mcp/${mcp.server}`;
}
