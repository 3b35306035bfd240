import { asText, canonicalJson, describeErrors } from '@belay/messages';
import { BUILT_IN } from '../../agents/tools/built-in-tools.ts';
import type { CallEvent, CallFinished, RunEvent } from '../../core/machine/events.ts';
import type { Timed } from './run-export.ts';

export interface Step {
  seq: number;
  text: string;
  /** What must be equal. A rule that is only reworded makes no difference. */
  gist: string;
}

export interface CallRecord {
  tool: string;
  arguments: string;
  /** How many equal calls the run had made before it. */
  nth: number;
  events: Timed<CallEvent>[];
  steps: Step[];
}

type Told = [text: string, gist?: string];

function endOf(event: CallFinished): Told {
  const { tool, told, shown, repeats } = event;
  if (repeats) return [`is given the earlier result of ${tool}`];
  if (event.error)
    return [`${tool} ends as ${event.error.code}: ${event.error.message}`, event.error.code];
  const text = `${tool} gives ${told ?? asText(shown ?? event.result ?? null)}`;
  // It gives the time, and a replay spends none between two answers.
  return tool === BUILT_IN.sleep ? [text, 'slept'] : [text];
}

function ofCall(event: CallEvent): Told | undefined {
  const { tool } = event;
  switch (event.type) {
    case 'approval.requested':
      return [`${tool} waits for approval: ${event.by.map(({ rule }) => rule).join('; ')}`, 'asks'];
    case 'tool.requested':
      return event.order.thenAsk
        ? undefined
        : [`${tool} runs with ${canonicalJson(event.order.arguments)}`];
    case 'tool.finished':
      return endOf(event);
    default:
      return undefined;
  }
}

function ofRun(event: RunEvent): Told | undefined {
  switch (event.type) {
    case 'strategy.moved': {
      const said = event.aside?.say ?? event.say ?? event.hint;
      return said ? [`${event.aside ? 'consults' : 'tells'} a model: ${said}`] : undefined;
    }
    case 'compaction.ended':
      return ['compacts its conversation'];
    case 'context.requested':
      return [`computes the context block ${event.name}`];
    case 'contract.delegated':
      return [`gives its ${event.progress.stage} to ${event.tool}`];
    case 'contract.passed':
      return event.text === undefined ? undefined : [`takes the input ${event.text}`];
    case 'contract.failed':
      return [`its ${event.stage} breaks the contract: ${describeErrors(event.errors)}`];
    case 'run.ended': {
      const { ending } = event;
      if (ending.status === 'completed')
        return [`completes with ${canonicalJson(ending.output ?? null)}`];
      if (ending.status === 'cancelled') return ['is cancelled'];
      return [`fails with ${ending.error.code}: ${ending.error.message}`, ending.error.code];
    }
    default:
      return undefined;
  }
}

/** What a run did, as steps that can be compared. Each call's steps lie together, whenever they came. */
export class Account {
  readonly calls = new Map<string, CallRecord>();
  private readonly equalCalls = new Map<string, CallRecord[]>();
  private readonly groups: Step[][] = [];
  private isAsking = false;

  get steps(): Step[] {
    return this.groups.flat();
  }

  /** Its own record of a call in another account. Equal calls are paired in their order. */
  counterpartOf({ tool, arguments: args, nth }: CallRecord): CallRecord | undefined {
    return this.equalCalls.get(`${tool} ${args}`)?.[nth];
  }

  add(timed: Timed): void {
    const { seq, event } = timed;
    const stepsOf = (told?: Told): Step[] =>
      told ? [{ seq, text: told[0], gist: told[1] ?? told[0] }] : [];
    if ('callId' in event) {
      const call = this.calls.get(event.callId);
      call?.events.push({ ...timed, event });
      call?.steps.push(...stepsOf(ofCall(event)));
      return;
    }
    // A failover asks again, and is no step of the agent's.
    if (event.type === 'model.requested' && !this.isAsking)
      this.groups.push(stepsOf(['asks a model']));
    if (event.type.startsWith('model.'))
      this.isAsking = event.type === 'model.requested' || event.type === 'model.failed';
    this.groups.push(stepsOf(ofRun(event)));

    const inherited = event.type === 'run.started' && event.inherited?.calls;
    const made = inherited
      ? inherited.map(({ id, tool }) => ({ id, tool, arguments: '' }))
      : ('calls' in event && event.calls) || [];
    for (const { id, tool, arguments: args } of made) {
      const steps = stepsOf([`calls ${tool} ${args}`.trim()]);
      const equal = this.equalCalls.get(`${tool} ${args}`) ?? [];
      const call = { tool, arguments: args, nth: equal.length, events: [], steps };
      equal.push(call);
      this.equalCalls.set(`${tool} ${args}`, equal);
      this.calls.set(id, call);
      this.groups.push(steps);
    }
  }
}
