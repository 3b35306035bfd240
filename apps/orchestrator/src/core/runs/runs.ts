import { seesAgent, type Settings, TenantSettings } from '@belay/access';
import type { Incoming, Refusal } from '@belay/bus';
import { Durable, type Host } from '@belay/durable';
import { Files, hasFiles } from '@belay/files';
import {
  BelayError,
  type Bodies,
  type ChildCommand,
  endUserOf,
  newRunId,
  type RunRequest,
  type Task,
  type ToolFinished,
  validationFailed,
} from '@belay/messages';
import type { Allowance } from '@belay/rules';
import type { Key } from '@belay/store';
import { NotYet } from '@belay/work';
import { Injectable } from '@nestjs/common';
import { Agents, isAuthor, type Requester } from '../../agents/agents.ts';
import { allowanceOf, withAllowances } from '../../agents/allowances.ts';
import { Strategies } from '../../agents/strategies/strategies.ts';
import { isOpenTo, type Reader } from '../lists/filter.ts';
import type { RunEvent, RunStarted } from '../machine/events.ts';
import type { RunInput } from '../machine/inputs.ts';
import { owed } from '../machine/owed.ts';
import { runMachine } from '../machine/run-machine.ts';
import { type ActiveRun, isErased, type RunHead, type RunState } from '../machine/state.ts';
import { unjudgedOf } from '../machine/tools/repeats.ts';
import type { CallVerdict } from '../machine/tools/verdicts.ts';
import { RunJournal } from '../threads/run-journal.ts';
import { errorForUser } from '../users/user-errors.ts';
import { judgeSteps, stopIn } from './body-steps.ts';
import { type FirstEvent, FirstEvents } from './first-events.ts';
import { type GateContext, judgeCalls, judgeOwnCalls } from './gate.ts';
import { namingTheId } from './naming-the-id.ts';
import { closeOverdue, closesIn } from './overdue-holds.ts';
import { plainOutput } from './plain-output.ts';
import { summaryOf } from './run-view.ts';
import { loadedFor } from './stored-results.ts';

/** For so long after a run's end, its charges may still be on their way to the ledger. */
const LEDGER_MAY_ASK_MS = 7 * 24 * 3_600_000;

export const runOfTask = ({ tenant, id, body }: Incoming<Task>): Key => ({
  tenant,
  id: body.id ?? id,
});

type Reply = Incoming<Exclude<Bodies['runs'], { type: 'hold.inquire' }>>;

const isForChild = (body: Bodies['runs']): body is ChildCommand => body.type.startsWith('child.');

/** What a start may have besides its request. */
export interface StartTerms extends Pick<RunStarted, 'rewind' | 'effects'> {
  traceparent?: string;
  thread?: Omit<NonNullable<RunHead['thread']>, 'id' | 'whenBusy'>;
}

export interface Started {
  run: RunState;
  isNew: boolean;
}

/** The ways into a run's machine. */
@Injectable()
export class Runs {
  readonly journal: RunJournal;
  readonly host: Host<RunState, RunInput, RunEvent, Settings>;
  readonly firstEvents: FirstEvents;

  constructor(
    private readonly durable: Durable,
    private readonly agents: Agents,
    private readonly settings: TenantSettings,
    strategies: Strategies = new Strategies(),
  ) {
    const machine = withAllowances(runMachine(strategies), durable);
    this.journal = new RunJournal(durable.store, machine);
    this.host = durable.host(machine, this.journal, settings.of);
    this.firstEvents = new FirstEvents(durable, agents, strategies, async (key) =>
      isErased(await this.host.read(key)),
    );
  }

  allowanceOf(tenant: string): Allowance | undefined {
    return allowanceOf(this.durable, tenant);
  }

  newId(): string {
    const { clock } = this.durable;
    return newRunId(clock.now(), clock.token());
  }

  async start(
    requester: Requester,
    request: RunRequest,
    { traceparent, thread, ...more }: StartTerms = {},
  ): Promise<Started> {
    const key = { tenant: requester.tenant, id: request.id ?? this.newId() };
    const agent = await this.agents.read(requester, request.agent);
    let first = await this.firstEvents.of(key, request, agent, {
      traceparent,
      by: requester.actor,
      isCaller: !isAuthor(requester),
    });
    if (first.type === 'run.started' && first.head.thread && thread)
      first = {
        ...first,
        ...more,
        head: { ...first.head, thread: { ...first.head.thread, ...thread } },
      };
    if (first.type === 'run.refused' && endUserOf(requester) !== undefined)
      first = { ...first, error: errorForUser(first.error) };
    return this.begin(key, first).catch(namingTheId(key.id));
  }

  async begin(key: Key, first: FirstEvent, verdicts?: CallVerdict[]): Promise<Started> {
    // The agent may have changed since a start that this one repeats.
    if (first.type === 'run.refused' && !(await this.host.read(key))) {
      if (first.errors) throw validationFailed(first.errors);
      const { code, message } = first.error;
      throw new BelayError(code === 'agent_not_found' ? 'not_found' : 'conflict', message);
    }
    const { state, events } = await this.host.submit(key, { type: 'start', first, verdicts });
    return { run: state as RunState, isNew: events.length > 0 };
  }

  async get(requester: Reader, id: string): Promise<RunState> {
    const run = await this.host.read({ tenant: requester.tenant, id });
    const isUser = endUserOf(requester) !== undefined;
    if (isErased(run) && !isUser) throw new BelayError('not_found', `The run "${id}" was erased.`);
    const line = run ? [run.head, ...(run.head.parent?.bonds ?? [])] : [];
    const isSeen = line.some(({ agent }) => seesAgent(requester, agent));
    if (run && isSeen && (!isUser || isOpenTo(requester, summaryOf(run)))) return run;
    throw new BelayError('not_found', `There is no run "${id}". Check its id.`);
  }

  async cancel(requester: Requester, id: string): Promise<RunState> {
    await this.get(requester, id);
    const { state, events } = await this.host.submit(
      { tenant: requester.tenant, id },
      { type: 'cancel', by: requester.actor },
    );
    // The process that took the first cancel may have died before it withdrew the run's calls.
    if (state && !state.ending && events.length === 0)
      this.durable.send(owed(state)).catch(() => undefined);
    return state as RunState;
  }

  async erase(key: Key, threadId: string | undefined, isFinal: boolean): Promise<void> {
    const event = { type: 'run.erased', threadId } as const;
    const [now, run] = [this.durable.clock.now(), await this.host.read(key)];
    const isRecent = run?.ending && (run.isErased || now - run.endedAt < LEDGER_MAY_ASK_MS);
    const closes = isRecent ? await closesIn(this.journal, key) : undefined;
    await this.journal.erase(key, [{ ...event, closes }, event], now, !isFinal);
  }

  onTasks(batch: Incoming<Task>[]): Promise<Refusal[]> {
    return this.consume(batch, async (task) => {
      const { tenant, id } = runOfTask(task);
      const { traceparent, body, deferredAt } = task;
      const { tenant: named, ...request } = body;
      const agent = await this.agents.find(tenant, request.agent);
      const first = await this.firstEvents.of({ tenant, id }, request, agent, {
        traceparent,
        isCaller: true,
      });
      return { id, input: { type: 'start', first, deferredAt } };
    });
  }

  async onReplies(batch: Incoming<Bodies['runs']>[]): Promise<Refusal[]> {
    for (const { tenant, body } of batch) {
      if (body.type !== 'hold.inquire') continue;
      const key = { tenant, id: body.runId };
      await this.durable.send(
        await closeOverdue(this.journal, key, await this.host.read(key), body),
      );
    }
    const replies = batch.filter((one): one is Reply => one.body.type !== 'hold.inquire');
    return this.consume(replies, async (message) => ({
      id: message.body.runId,
      input: await this.inputOf(message),
    }));
  }

  /** Adds what a pure decision cannot work out or look up. */
  private async inputOf({ tenant, traceparent, body, mayDefer }: Reply): Promise<RunInput> {
    const key = { tenant, id: body.runId };
    if (isForChild(body)) {
      const first = await this.firstEvents.ofChild(tenant, body, traceparent);
      const parent = { name: body.job.child.bonds.at(-1)?.runId ?? '', via: 'run' } as const;
      return {
        type: 'start',
        first,
        cancelledBy: body.type === 'child.cancel' ? parent : undefined,
      };
    }
    if (body.type === 'thread.granted') return this.journal.vaults.withLoaded(tenant, body);
    if (body.type === 'calls.judge') {
      const run = await this.activeRun(key, (one) =>
        unjudgedOf(one).some(({ id }) => id === body.id),
      );
      return {
        type: 'calls.judged',
        verdicts: run ? await judgeOwnCalls(run, await this.gateContextOf(tenant, mayDefer)) : {},
      };
    }
    if (body.type === 'tool.finished')
      return this.withVerdicts(key, await this.withBlobs(key, body, mayDefer), mayDefer);
    if (body.type !== 'model.finished') return body;
    const { outcome } = body;
    if (outcome.kind !== 'answered') return { ...body, verdicts: [] };
    if (outcome.answer.calls.length === 0) {
      // Not worth a read: without it, the validator is asked.
      const cached = this.host.peek(key);
      const plain =
        cached && !cached.ending
          ? await plainOutput(
              cached.definition,
              outcome.answer.text,
              allowanceOf(this.durable, tenant, true),
            )
          : undefined;
      return { ...body, verdicts: [], plain };
    }
    const run = await this.activeRun(key, ({ step }) => step.at === 'model' && step.id === body.id);
    return {
      ...body,
      verdicts: run
        ? await judgeCalls(run, outcome.answer, await this.gateContextOf(tenant, mayDefer))
        : [],
    };
  }

  /** Not worth a read: without the verdicts, the run asks for them. */
  private async withVerdicts(key: Key, body: ToolFinished, mayDefer?: boolean): Promise<RunInput> {
    const run = this.host.peek(key);
    const stop = run && !run.ending && stopIn(run, body);
    if (!stop) return body;
    const gateContext = await this.gateContextOf(key.tenant, mayDefer);
    return { ...body, verdicts: await judgeSteps(run, stop, gateContext) };
  }

  /** A large result or a PDF takes long to read, so it waits in its tenant's lane. */
  private async withBlobs(key: Key, body: ToolFinished, mayDefer?: boolean): Promise<ToolFinished> {
    const { outcome } = body;
    if (outcome.kind !== 'succeeded' || !(outcome.stored ?? hasFiles(outcome.result))) return body;
    if (mayDefer) throw new NotYet();
    const run = await this.activeRun(key, () => false);
    if (!run) return body;
    const { blobs } = this.durable.store;
    if (outcome.stored) return { ...body, outcome: await loadedFor(blobs, run, body.id, outcome) };
    const { value: result, files } = await new Files(blobs).take(
      key.tenant,
      key.id,
      outcome.result,
    );
    return { ...body, outcome: { ...outcome, result, files } };
  }

  /** It spares a read when the cached state is late enough. */
  private async activeRun(
    key: Key,
    isCurrent: (run: ActiveRun) => boolean,
  ): Promise<ActiveRun | undefined> {
    const cached = this.host.peek(key);
    const run = cached && !cached.ending && isCurrent(cached) ? cached : await this.host.read(key);
    return run?.ending ? undefined : run;
  }

  async gateContextOf(tenant: string, mustNotWait = false): Promise<GateContext> {
    return {
      allowance: allowanceOf(this.durable, tenant, mustNotWait),
      tenantRules: (await this.settings.of(tenant)).policy.rules,
      resultAt: async ({ runId: id, seq }) => {
        const [entry] = await this.journal.history(
          { tenant, id },
          await this.journal.locate({ tenant, id }, seq),
          1,
        );
        const event = entry?.events[seq - entry.before - 1];
        return event?.type === 'tool.finished' ? event : undefined;
      },
    };
  }

  private async consume<Message extends Incoming<unknown>>(
    batch: Message[],
    prepare: (message: Message) => Promise<{ id: string; input: RunInput }>,
  ): Promise<Refusal[]> {
    const deferred: Refusal[] = [];
    const routes = await Promise.all(
      batch.map((message) =>
        prepare(message).catch((error: unknown) => {
          if (!(error instanceof NotYet)) throw error;
          deferred.push({ message, reason: error.message, isDeferred: true });
        }),
      ),
    );
    const ready = routes.filter((route) => route !== undefined);
    const refusals = await this.host.consume(
      batch.filter((_message, i) => routes[i]),
      (_message, i) => ready[i] as (typeof ready)[number],
    );
    return [...deferred, ...refusals];
  }
}
