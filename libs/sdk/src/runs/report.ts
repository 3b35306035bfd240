import type { ModelAttempt, Run, ToldError, Usage } from '@belay/messages';
import type { Tool } from '../tool.ts';
import type { StreamEvent } from './events.ts';

type Succeeded<Tools> =
  Tools extends Tool<infer Name, infer Arguments, infer Result>
    ? { callId: string; tool: Name; status: 'succeeded'; arguments: Arguments; result: Result }
    : never;

/** `arguments` are those that it ran with. Those of a call that did not run may be anything. */
export type ToolCall<Tools extends Tool = Tool> =
  | Succeeded<[Tools] extends [never] ? Tool : Tools>
  | { callId: string; tool: string; status: 'failed'; arguments: unknown; error: ToldError }
  /** A retry was given the result of an earlier call. */
  | { callId: string; tool: string; status: 'repeated'; arguments: unknown; result: unknown }
  | { callId: string; tool: string; status: 'open'; arguments: unknown };

/** One answer of a model, and the calls that it made. */
export interface Step<Tools extends Tool = Tool> {
  model: string;
  text: string;
  toolCalls: ToolCall<Tools>[];
  attempts: ModelAttempt[];
  usage: Usage;
}

/** What a run has done. */
export interface RunReport<Tools extends Tool = Tool> {
  run: Run;
  steps: Step<Tools>[];
  toolCalls: ToolCall<Tools>[];
  usage: Usage;
  costUsd: string;
}

export interface RunResult<Output = unknown, Tools extends Tool = Tool> extends RunReport<Tools> {
  output: Output;
}

function argumentsIn(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    return text;
  }
}

/** Gathers a run's report from its events. */
export class Reporter {
  private readonly steps: Step[] = [];
  private readonly calls = new Map<string, ToolCall>();

  note({ type, data }: StreamEvent): void {
    if (type === 'model.answered') {
      const { model, text, attempts, usage } = data;
      const toolCalls = data.calls.map((call) =>
        Object.assign(this.callOf(call), { arguments: argumentsIn(call.arguments) }),
      );
      this.steps.push({ model, text, toolCalls, attempts, usage });
    } else if (type === 'model.consulted') {
      const { model, text, attempts, usage } = data;
      this.steps.push({ model, text, toolCalls: [], attempts, usage });
    } else if (type === 'strategy.moved' || type === 'code.stopped') {
      for (const call of data.calls ?? [])
        this.callOf(call).arguments = argumentsIn(call.arguments);
    } else if (type === 'tool.requested' || type === 'approval.requested') {
      this.callOf(data).arguments = data.arguments;
    } else if (type === 'tool.finished') {
      const { error, result, isRepeat } = data;
      Object.assign(
        this.callOf(data),
        error
          ? { status: 'failed', error }
          : { status: isRepeat ? 'repeated' : 'succeeded', result },
      );
    }
  }

  reportOn(run: Run): RunReport {
    const { usage } = run;
    return {
      run,
      steps: this.steps,
      toolCalls: [...this.calls.values()],
      usage,
      // An end user's token is told no cost.
      costUsd: (usage as Usage | undefined)?.costUsd as string,
    };
  }

  /** A resumed run finishes calls that no answer of its own made. */
  private callOf({ callId, tool }: { callId: string; tool: string }): ToolCall {
    const call = this.calls.get(callId) ?? { callId, tool, status: 'open', arguments: undefined };
    this.calls.set(callId, call);
    return call;
  }
}
