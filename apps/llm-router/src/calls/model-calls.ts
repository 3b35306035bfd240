import { commandTo, type Incoming, type Outgoing, type Refusal } from '@belay/bus';
import {
  Durable,
  eraseRows,
  type Host,
  positionAt,
  RowStorage,
  serveAndErase,
} from '@belay/durable';
import type {
  Bodies,
  Charge,
  ModelCommand,
  Thought,
  TimedAttempt,
  TranscriptSegment,
} from '@belay/messages';
import type { Key } from '@belay/store';
import { idsOfRun } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Chain } from '../chain/chain.ts';
import { mayBeOpen } from './heartbeat-machine.ts';
import { Heartbeats } from './heartbeats.ts';
import { LiveText } from './live-text.ts';
import {
  answerOf,
  type CallCommand,
  type CallInput,
  modelCallMachine,
} from './model-call-machine.ts';
import type { CallResult, CallRow, ClaimedCall } from './state.ts';
import { Transcripts } from './transcripts.ts';

const RESEND_PAUSE_MS = 500;
const ROWS_IN_A_READ = 1000;

type Request = ModelCommand & { type: 'model.call' };

interface OpenCall {
  key: Key;
  controller: AbortController;
  done: Promise<void>;
}

const nameOf = (tenant: string, id: string): string => `${tenant}/${id}`;

/** Claims each call with one write, makes it outside the handler, and sends its answer on. */
@Injectable()
export class ModelCalls {
  private readonly rows: RowStorage<CallRow, 'owner'>;
  private readonly host: Host<CallRow, CallInput, CallRow>;
  private readonly transcripts: Transcripts;
  private readonly heartbeats: Heartbeats;
  private readonly open = new Map<string, OpenCall>();
  /** Claims that are being written. One that failed may have landed, so it stays for the command's repeat. */
  private readonly claiming = new LRUCache<string, number>({
    maxSize: 10_000,
    sizeCalculation: () => 1,
  });
  private claims = 0;

  constructor(
    private readonly durable: Durable,
    private readonly chain: Chain,
    private readonly live: LiveText,
  ) {
    this.rows = new RowStorage<CallRow, 'owner'>(durable.store, modelCallMachine, {
      indexes: ['owner'],
      listing: (row) =>
        row.result
          ? undefined
          : { position: positionAt(row.claimedAt, row.id), keys: { owner: row.owner } },
    });
    this.host = durable.hostRows(modelCallMachine, this.rows);
    this.transcripts = new Transcripts(durable.store.blobs);
    this.heartbeats = new Heartbeats(durable, (tenant) => this.heedRows(tenant));
    durable.metrics.gauge('belay_model_calls_in_flight', async () => [[{}, this.open.size]]);
  }

  onCommands(batch: Incoming<Bodies['models']>[]): Promise<Refusal[]> {
    return serveAndErase<ModelCommand>(
      this.durable,
      batch,
      (commands) => this.serve(commands),
      (orders) => eraseRows(this.host, this.rows, orders),
    );
  }

  private async serve(batch: Incoming<ModelCommand>[]): Promise<Refusal[]> {
    const commands: Incoming<CallCommand>[] = [];
    const transcripts = new Map<object, TranscriptSegment>();
    const missing: Outgoing[] = [];
    for (const message of batch) {
      const { tenant, body } = message;
      if (body.type === 'router.lost') {
        await this.lapseAll(tenant, body);
        continue;
      }
      if (body.type === 'model.call') {
        const { id, runId, call, grant } = body;
        const whole = this.transcripts.recentOf(tenant, runId, call);
        if (!whole) {
          missing.push(
            commandTo('runs', message, { type: 'transcript.missing', id, runId, grant }),
          );
          continue;
        }
        transcripts.set(body, whole);
      }
      commands.push(message as Incoming<CallCommand>);
    }
    const repeated: ClaimedCall[] = [];
    const claiming = this.host.consume(
      commands,
      (message) => ({ id: message.body.id, input: this.inputOf(message) }),
      (row, { tenant, body }) => {
        const name = nameOf(tenant, body.id);
        const open = this.open.get(name);
        if (open) return abortIfOver(open, row);
        const isMine =
          row &&
          !row.result &&
          row.owner === this.heartbeats.owner &&
          row.claim === this.claiming.get(name);
        if (body.type === 'model.call') {
          this.claiming.delete(name);
          const transcript = transcripts.get(body) as TranscriptSegment;
          if (isMine) return this.launch(row, { ...body, call: { ...body.call, transcript } });
        }
        if (row && !row.result && !isMine) repeated.push(row);
      },
    );
    this.chain.readBreakersAhead(
      new Set(
        commands.flatMap(({ body }) => (body.type === 'model.call' && body.call.models[0]) || []),
      ),
    );
    const refusals = await claiming.finally(() => {
      for (const { tenant, body } of commands)
        if (!this.open.has(nameOf(tenant, body.id))) this.heartbeats.remove(tenant, body.id);
    });
    await Promise.all([
      this.durable.send(missing),
      this.heartbeats.stored(new Set(commands.map(({ tenant }) => tenant))),
      ...repeated.map((row) => this.lapseIfLost(row)),
    ]);
    return refusals;
  }

  private inputOf({ tenant, body, traceparent }: Incoming<CallCommand>): CallInput {
    const name = nameOf(tenant, body.id);
    if (body.type === 'model.call' && !this.open.has(name)) {
      if (!this.claiming.has(name)) this.claiming.set(name, ++this.claims);
      this.heartbeats.add(tenant, body.id);
    }
    const { owner } = this.heartbeats;
    const claim = this.claiming.get(name) ?? 0;
    return { ...body, traceparent, owner, claim, isQueued: this.isQueued(body) };
  }

  /** Its asker asks again. If its owner has sent an answer, that is ahead of this one, or lost. */
  private async lapseIfLost(row: ClaimedCall): Promise<void> {
    const { tenant, id, owner } = row;
    if (this.open.has(nameOf(tenant, id))) return;
    if (owner !== this.heartbeats.owner && mayBeOpen(row, await this.heartbeats.of(tenant, owner)))
      return;
    await this.lapse(tenant, [id], 0);
  }

  private async lapseAll(
    tenant: string,
    { id: owner, open, since }: ModelCommand & { type: 'router.lost' },
  ): Promise<void> {
    await this.lapse(tenant, open, since);
    const query = { tenant, index: 'owner' as const, anyOf: [owner], limit: ROWS_IN_A_READ };
    for (let after: string | undefined = positionAt(since); after;) {
      const rows = await this.rows.findReadable({ ...query, after });
      await this.lapse(
        tenant,
        rows.map(({ state }) => state.id),
        since,
      );
      after = rows[ROWS_IN_A_READ - 1]?.position;
    }
  }

  private async lapse(tenant: string, ids: string[], heardAt: number): Promise<void> {
    await Promise.all(
      ids.map((id) => this.host.submit({ tenant, id }, { type: 'lapse', heardAt })),
    );
  }

  /** Gives open calls time to finish, then cuts the rest, so that their runs need not wait for a lapse. */
  async drain(limitMs: number): Promise<void> {
    const open = [...this.open.values()];
    const { clock } = this.durable;
    const cancelCut = clock.after(limitMs, () =>
      open.forEach(({ controller }) => controller.abort()),
    );
    await new Promise<unknown>((resolve) => {
      const cancelGivingUp = clock.after(limitMs + 2000, () => resolve(undefined));
      void Promise.all(open.map(({ done }) => done))
        .then(cancelGivingUp)
        .then(resolve);
    });
    cancelCut();
    await this.heartbeats.stop();
  }

  private isQueued(command: ModelCommand): boolean {
    return command.type === 'model.call' && this.chain.queuesFor(command.call.models[0] ?? '');
  }

  private launch(row: ClaimedCall, command: Request): void {
    const { tenant, id, runId, isWithdrawn } = row;
    const controller = new AbortController();
    if (isWithdrawn) controller.abort();
    this.heartbeats.add(tenant, id);
    const done = this.perform(tenant, command, controller)
      .then((result) => {
        const { outcome } = result;
        if (outcome.kind === 'answered' && outcome.answer.calls.length > 0)
          this.transcripts.keep(
            tenant,
            runId,
            command.call.transcript,
            command.grant.worstCase.inputTokens,
          );
        else if (outcome.kind === 'answered') this.transcripts.forget(tenant, runId);
        this.report(row, result);
        return this.sendSurely(answerOf(row, result));
      })
      .catch((err: unknown) => {
        this.durable.log.error({ err, tenant, ...idsOfRun(row) }, 'a model call gave no result');
        return this.lapse(tenant, [id], this.durable.clock.now()).catch(() => undefined);
      })
      .finally(() => {
        this.open.delete(nameOf(tenant, id));
        this.heartbeats.remove(tenant, id);
      });
    this.open.set(nameOf(tenant, id), { key: { tenant, id }, controller, done });
  }

  /** An answer is nowhere else, and has been paid for. */
  private async sendSurely(answer: Outgoing): Promise<void> {
    for (;;) {
      try {
        return await this.durable.send([answer]);
      } catch (error) {
        if (this.durable.isStopped()) throw error;
        await new Promise<void>((resume) => this.durable.clock.after(RESEND_PAUSE_MS, resume));
      }
    }
  }

  /** A failure's text may quote the prompt, so it is not logged. */
  private report(row: ClaimedCall, { attempts }: CallResult): void {
    const { metrics, log } = this.durable;
    for (const { model, result } of attempts) {
      metrics.count('belay_model_attempts_total', { model, result });
      if (result !== 'answered' && result !== 'skipped')
        log.info({ tenant: row.tenant, ...idsOfRun(row), model, result }, 'a model gave no answer');
    }
  }

  private async perform(
    tenant: string,
    command: Request,
    controller: AbortController,
  ): Promise<CallResult> {
    const { id, runId, call, grant } = command;
    const { log } = this.durable;
    const entries = call.embed
      ? []
      : await this.transcripts
          .assemble(tenant, runId, call)
          .catch((err: unknown) =>
            log.error({ err, tenant, runId }, 'a transcript could not be read'),
          );
    if (!entries) return this.chain.skipAll(call.models, 'The transcript could not be read.');

    // The row was created with the loss of the first model, unless that one has a queue.
    let modelAtRisk = this.isQueued(command) ? undefined : call.models[0];
    const risk = async (charge: Charge | null, passed: TimedAttempt[]): Promise<void> => {
      if (modelAtRisk === charge?.model) return;
      const { state } = await this.host.insist({ tenant, id }, { type: 'risk', charge, passed });
      modelAtRisk = charge?.model;
      abortIfOver({ controller }, state);
    };
    const speech = call.isLive ? this.live.begin(`${tenant}/${runId}`, id) : undefined;
    const prompt = {
      entries,
      maxOutputTokens: call.maxOutputTokens,
      withoutTools: call.withoutTools,
      isWhole: call.isWhole,
      embed: call.embed,
    };
    const onText = (text: string): void => speech?.say(text);
    let reasoning = '';
    const onThought = (thought: Thought): void => {
      if (call.view) return speech?.think(`${JSON.stringify(thought)}\n`);
      if (!call.showsReasoning || !('delta' in thought)) return;
      reasoning += thought.delta;
      speech?.think(thought.delta);
    };
    const result = await this.chain
      .call({ tenant, call, grant, prompt, signal: controller.signal, onText, onThought, risk })
      .finally(() => speech?.end());
    if (reasoning && result.outcome.kind === 'answered')
      result.outcome.answer.reasoning = reasoning;
    return result;
  }

  /** Another replica may have taken a withdrawal, or have given a call up for lost. */
  private async heedRows(tenant: string): Promise<void> {
    const calls = [...this.open.values()].filter(({ key }) => key.tenant === tenant);
    await Promise.all(calls.map(async (open) => abortIfOver(open, await this.host.read(open.key))));
  }
}

function abortIfOver({ controller }: Pick<OpenCall, 'controller'>, row: CallRow | undefined): void {
  if (row?.result || row?.isWithdrawn) controller.abort();
}
