import { commandTo, type Incoming, type Refusal, spansTo } from '@belay/bus';
import { Durable } from '@belay/durable';
import type { CodeRun } from '@belay/messages';
import { ATTRIBUTE, idsOfRun, placeSpan, spanAt } from '@belay/telemetry';
import { FairQueue } from '@belay/work';
import { Injectable } from '@nestjs/common';
import { Sandbox } from './sandbox.ts';
import { ToldRounds } from './told-rounds.ts';

/** One tenant's endless loops leave a place free, and two while others are active. */
const [EXECUTING, ALONE, IN_COMPANY] = [4, 3, 2];
const MAX_TAKEN_BYTES = { ofAll: 64 * 2 ** 20, ofTenant: 16 * 2 ** 20 };
/** What a command takes in memory besides its text. */
const BYTES_OF_A_COMMAND = 2048;

/** Executes code outside the handler. It stores nothing: a run that gets no answer asks again. */
@Injectable()
export class CodeRuns {
  private readonly turns = new FairQueue({
    capacity: EXECUTING,
    share: (tenant) => (this.durable.rate?.activity.isAlone(tenant) === false ? IN_COMPANY : ALONE),
  });
  private readonly inFlight = new Map<string, Promise<void>>();
  private readonly takenBytes = { ofAll: 0, byTenant: new Map<string, number>() };
  private isCut = false;
  private readonly told: ToldRounds;

  constructor(
    private readonly durable: Durable,
    private readonly sandbox: Sandbox,
  ) {
    this.told = new ToldRounds(durable.store.blobs);
  }

  /** It drops what it has no room for, since a handler that waited would hold up every tenant. */
  async onCommands(batch: Incoming<CodeRun>[]): Promise<Refusal[]> {
    for (const message of batch) {
      if (this.durable.isStopped()) break;
      const { tenant, body } = message;
      const key = `${tenant}/${body.id}`;
      if (this.inFlight.has(key) || !this.hasRoom(tenant)) continue;
      const bytes = BYTES_OF_A_COMMAND + JSON.stringify(body).length;
      this.count(tenant, bytes);
      const done = this.turns
        .run(tenant, () => this.answer(message))
        .catch((err: unknown) => this.logFault(message, err))
        .finally(() => {
          this.inFlight.delete(key);
          this.count(tenant, -bytes);
        });
      this.inFlight.set(key, done);
    }
    return [];
  }

  /** Gives what it has taken on time to finish, then cuts the rest. */
  async drain(limitMs: number): Promise<void> {
    // A process that has already stopped can send no answer.
    if (!this.durable.isStopped()) {
      await new Promise<void>((resolve) => {
        const cancel = this.durable.clock.after(limitMs, resolve);
        void this.idle().then(cancel).then(resolve);
      });
    }
    this.isCut = true;
    this.sandbox.close();
  }

  private async idle(): Promise<void> {
    while (this.inFlight.size > 0) await Promise.all(this.inFlight.values());
  }

  private hasRoom(tenant: string): boolean {
    const { ofAll, byTenant } = this.takenBytes;
    const own = byTenant.get(tenant) ?? 0;
    return own === 0 || (own < MAX_TAKEN_BYTES.ofTenant && ofAll < MAX_TAKEN_BYTES.ofAll);
  }

  private count(tenant: string, bytes: number): void {
    const { byTenant } = this.takenBytes;
    this.takenBytes.ofAll += bytes;
    byTenant.set(tenant, (byTenant.get(tenant) ?? 0) + bytes);
    if (byTenant.get(tenant) === 0) byTenant.delete(tenant);
  }

  private async answer(message: Incoming<CodeRun>): Promise<void> {
    if (this.isCut) return;
    const { tenant, traceparent } = message;
    const { type, id, runId, told, ...job } = message.body;
    const { clock } = this.durable;
    const start = clock.now();
    const rounds = await this.told.assemble(tenant, runId, told);
    const execution = await this.sandbox.execute({ ...job, rounds }, tenant);
    const { kind } = execution.stop;
    const span = spanAt(placeSpan(traceparent, `execute_code ${id}`), 'tool-runner', {
      name: 'execute_code',
      start,
      end: clock.now(),
      attributes: {
        [ATTRIBUTE.outcome]: kind,
        [ATTRIBUTE.error]: kind === 'failed' ? 'code_failed' : undefined,
      },
    });
    await this.durable.send([
      commandTo('runs', message, { type: 'code.stopped', id, runId, ...execution }),
      spansTo({ tenant, runId }, [span]),
    ]);
  }

  private logFault({ tenant, traceparent, body }: Incoming<CodeRun>, err: unknown): void {
    const ids = idsOfRun({ runId: body.runId, traceparent });
    this.durable.log.error({ err, tenant, ...ids }, 'code could not be executed');
  }
}
