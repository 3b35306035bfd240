import type { AgentDefinition, RunError, Tally } from '@belay/messages';
import type { SpanPlace } from '@belay/telemetry';
import type { Transcript } from './transcript.ts';

export type Arguments = Record<string, unknown>;

/** What never changes about a run. */
export interface RunHead {
  /** Of the request, to tell a repeat from another run under the same id. */
  digest: string;
  agent: string;
  agentVersion: number | null;
  user?: string;
  labels: Record<string, string>;
  span: SpanPlace;
}

export type Ending =
  | { status: 'completed'; output: unknown; truncated?: true }
  | { status: 'failed'; error: RunError }
  | { status: 'cancelled' };

export interface CallHead {
  id: string;
  /** Its name in the transcript. */
  ref: string;
  tool: string;
}

export type Call = CallHead &
  (
    | { phase: 'proposed' }
    | {
        phase: 'approval';
        approvalId: string;
        arguments: Arguments;
        rule: string;
        expiresInSeconds: number;
      }
    | {
        phase: 'tool';
        arguments: Arguments;
        modified: boolean;
        notices: number;
        approvalId?: string;
      }
    | { phase: 'done'; text: string; isError: boolean; activeMs: number }
  );

/** What the run waits for. It is `between` steps only in the middle of a decision. */
export type Step =
  | { at: 'between' }
  | { at: 'model'; id: string; from: number }
  | { at: 'outage'; until: number }
  | { at: 'tools'; calls: Call[] }
  | { at: 'contract'; id: string };

interface AnyRun {
  tenant: string;
  id: string;
  head: RunHead;
  createdAt: number;
  spent: Tally;
}

export interface ActiveRun extends AnyRun {
  ending?: undefined;
  definition: AgentDefinition;
  context: Record<string, unknown>;
  transcript: Transcript;
  step: Step;
  lastAnswer: string;
  modelCalls: number;
  turns: number;
  repairs: number;
  activeMs: number;
  lastHeardAt: number;
  outage?: { since: number; rounds: number };
  /** How it will end, once its open commands are withdrawn, finished or lapsed. */
  stopping?: Ending;
}

export interface EndedRun extends AnyRun {
  ending: Ending;
  endedAt: number;
}

export type RunState = ActiveRun | EndedRun;

export function callsOf({ step }: ActiveRun): Call[] {
  return step.at === 'tools' ? step.calls : [];
}

export function activeMsLeft(run: ActiveRun): number {
  return Math.max(0, run.definition.maxActiveSeconds * 1000 - run.activeMs);
}
