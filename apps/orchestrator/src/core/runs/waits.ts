import { deriveId } from '@belay/durable';
import {
  type Answer,
  BelayError,
  canonicalJson,
  type OutsideEvent,
  suggest,
  validationFailed,
} from '@belay/messages';
import { under, validateAgainst } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import type { Requester } from '../../agents/agents.ts';
import { awaitableEventsOf } from '../../agents/tools/built-in-tools.ts';
import type { RunInput } from '../machine/inputs.ts';
import type { RunState } from '../machine/state.ts';
import { waitsOf } from './run-view.ts';
import { Runs } from './runs.ts';

/** Brings a run what it waits for. */
@Injectable()
export class Waits {
  constructor(private readonly runs: Runs) {}

  /** A question of a run below this one may be answered here too. */
  async answer(
    requester: Requester,
    id: string,
    { questionId, answer }: Answer,
    mark = deriveId('answer', questionId, canonicalJson(answer)),
  ): Promise<RunState> {
    const run = await this.runs.get(requester, id);
    // A question's id begins with its run's, so a repeat finds that run when nothing waits any more.
    const asking = questionId.startsWith('run_') ? questionId.replace(/:.*/, '') : id;
    const { tenant, agents } = requester;
    const own = asking === id ? run : await this.runs.get({ tenant, agents }, asking);
    if (own !== run && !own.head.parent?.bonds.some(({ runId }) => runId === id))
      throw new BelayError('not_found', 'This run has no such question. Check questionId.');

    // The runs above it may not have heard of the question yet.
    const wait = own.ending ? undefined : waitsOf(own).find((one) => one.questionId === questionId);
    const errors = wait?.schema
      ? await validateAgainst(wait.schema, answer, this.runs.allowanceOf(requester.tenant))
      : [];
    if (errors.length > 0) throw validationFailed(under('answer', errors));

    const state = await this.submit(requester, asking, {
      type: 'answer',
      questionId,
      answer,
      mark,
      by: requester.actor,
    });
    return asking === id ? state : run;
  }

  async send(requester: Requester, id: string, event: OutsideEvent): Promise<RunState> {
    const { name, data = null } = event;
    const run = await this.runs.get(requester, id);
    const known =
      run.ending || run.definition.body ? [name] : awaitableEventsOf(run.definition.tools);
    if (!known.includes(name)) {
      const message = `This run waits for no such event. ${suggest(name, known)}`;
      throw validationFailed([{ path: 'name', message }]);
    }
    const mark = event.id && deriveId('event', event.id);
    return this.submit(requester, id, { type: 'event', name, data, mark, by: requester.actor });
  }

  private async submit({ tenant }: Requester, id: string, input: RunInput): Promise<RunState> {
    return (await this.runs.host.submit({ tenant, id }, input)).state as RunState;
  }
}
