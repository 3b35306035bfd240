import {
  HeldUp,
  type Incoming,
  type Outgoing,
  type Parked,
  ParkedError,
  type Refusal,
} from '@belay/bus';
import { BelayError } from '@belay/messages';
import { type Alarm, Batcher, isRecordFault, type Key } from '@belay/store';
import type { Log } from '@belay/telemetry';
import { NotYet } from '@belay/work';
import type { Clock } from './clock.ts';
import { DelayQueue } from './delay-queue.ts';
import { MachineCache, nameOf } from './machine-cache.ts';
import type { Machine, Tick } from './machine.ts';
import {
  type Committed,
  hasSource,
  isIdle,
  isOwn,
  type Job,
  needsResendAlarm,
  type Outcome,
  type Plan,
  planOf,
  type Source,
  type Submission,
} from './plan.ts';
import { Sending, unsentOf } from './sending.ts';
import { type Storage, type Stored, Unreadable } from './storage.ts';
import { Sweeper } from './sweeper.ts';

/** How long a sweeper leaves the sending of a write to the process that made it. */
const SEND_GRACE_MS = 5000;
const INSIST_PAUSE_MS = 500;
/** The list of parked records brings the next try. Left due, their own alarms would fill every sweep. */
const PARKED_ALARM_MS = 60_000;
/** The longest that a report which may wait is kept for those of the next entries. */
const FEED_DELAY_MS = 500;
/** A journal that is idle for so long, or carries so many reports, records that they have left. */
const [RECEIPT_AFTER_MS, RECEIPT_FROM] = [15_000, 16];
const NOTHING_TO_SEND = Promise.resolve();

export interface Surroundings {
  clock: Clock;
  log: Log;
  parked: Parked;
  send(messages: Outgoing[]): Promise<void>;
  isStopped(): boolean;
}

/** Runs all machines of one kind: decide, commit, send, one batch at a time. */
export class Host<State, Input, Event, Facts = undefined> {
  readonly sweeper: Sweeper;
  private readonly feed: DelayQueue;
  private readonly receipts: DelayQueue;
  private readonly cache: MachineCache<State, Event>;
  private readonly batcher: Batcher<Submission<State, Input, Event>[]>;
  private readonly watchers: ((state: State, before: State | undefined) => void)[] = [];
  private lastFailure: unknown;

  constructor(
    private readonly machine: Machine<State, Input, Event, Facts>,
    private readonly storage: Storage<State, Event>,
    private readonly around: Surroundings,
    private readonly factsOf?: (tenant: string) => Promise<Facts>,
  ) {
    this.cache = new MachineCache(storage, around.clock, machine.isOver);
    this.batcher = new Batcher(
      (lists) => this.serve(lists.flat()),
      (task) => around.clock.soon(task),
    );
    this.sweeper = new Sweeper(storage.alarms, around.clock, {
      tick: (key) => this.tick(key),
      tidy: () => this.cache.dropExpired(),
      isStopped: () => around.isStopped(),
    });
    storage.onUnreadable = (key, fault) =>
      void this.listAsParked(key, fault).catch(() => undefined);
    const prompt = (source: Source) => (key: Key) =>
      this.enqueue(key, { type: 'tick' }, source).then(({ sent }) => sent);
    this.feed = new DelayQueue(around.clock, FEED_DELAY_MS, prompt('feed'));
    this.receipts = new DelayQueue(around.clock, RECEIPT_AFTER_MS, prompt('receipt'));
  }

  /** Sends the delayed reports, and stores the pending changes of alarms. */
  async stop(): Promise<void> {
    await this.feed.flush();
    this.receipts.clear();
    await this.sweeper.flush();
  }

  /** For a request. Resolves at the commit, and throws `unavailable` when the store is down. */
  submit(key: Key, input: Input): Promise<Outcome<State, Event>> {
    return this.enqueue(key, input, 'caller');
  }

  /** Decides what is due, and sends all that is owed. False if the machine is parked. */
  tick(key: Key): Promise<boolean> {
    return this.enqueue(key, { type: 'tick' }, 'alarm').then(
      ({ sent }) => sent.then(() => true),
      (error: unknown) => !(error instanceof ParkedError) && Promise.reject(error),
    );
  }

  /** For what exists only in this process's memory. Keeps trying while the store is down. */
  async insist(key: Key, input: Input): Promise<Outcome<State, Event>> {
    for (;;) {
      try {
        return await this.submit(key, input);
      } catch (error) {
        if (!isOutage(error) || this.around.isStopped()) throw error;
        await new Promise<void>((resume) => this.around.clock.after(INSIST_PAUSE_MS, resume));
      }
    }
  }

  /** For a batch of messages. Once this resolves, their offsets may be committed. */
  async consume<Message extends Incoming<unknown>>(
    batch: Message[],
    route: (message: Message, index: number) => { id: string; input: Input },
    onCommitted?: (state: State | undefined, message: Message) => void,
  ): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    const heldUp: Message[] = [];
    const sendings = new Set<Promise<void>>();
    await new Promise<void>((finish, fail) => {
      let left = batch.length;
      if (left === 0) return finish();
      const submissions = batch.map((message, index): Submission<State, Input, Event> => {
        const { id, input } = route(message, index);
        const reject = (error: unknown): void => {
          if (error instanceof ParkedError) heldUp.push(message);
          else if (!(error instanceof BelayError) || isOutage(error)) return fail(error);
          else
            refusals.push({ message, reason: error.message, isDeferred: error instanceof NotYet });
          if (--left === 0) finish();
        };
        const resolve = ({ state, sent }: Outcome<State, Event>): void => {
          sendings.add(sent);
          try {
            onCommitted?.(state, message);
          } catch (error) {
            return reject(error);
          }
          if (--left === 0) finish();
        };
        const { tenant, mayDefer } = message;
        return { key: { tenant, id }, input, source: 'message', mayDefer, resolve, reject };
      });
      void this.batcher.add(submissions);
    });
    await Promise.all(sendings);
    if (heldUp.length > 0) throw new HeldUp(heldUp);
    return refusals;
  }

  /** The latest committed state. */
  async read(key: Key): Promise<State | undefined> {
    const outage = (error: unknown): Promise<never> => Promise.reject(this.outage(error));
    const found = await this.cache.read(key).catch(outage);
    if (found instanceof Unreadable) throw await this.listAsParked(key, found).catch(outage);
    return found.stored.state;
  }

  /** A committed state, perhaps an old one, without asking the store. */
  peek(key: Key): State | undefined {
    return this.cache.guess(key).stored.state;
  }

  /** Takes a state that a query has read, which spares the next input a read of its own. */
  learn(key: Key, stored: Stored<State>): void {
    this.cache.learn(key, stored);
  }

  /** Calls `watcher` after each commit that this process makes. */
  watch(watcher: (state: State, before: State | undefined) => void): void {
    this.watchers.push(watcher);
  }

  private enqueue(key: Key, input: Input | Tick, source: Source): Promise<Outcome<State, Event>> {
    return new Promise((resolve, reject) => {
      void this.batcher.add([{ key, input, source, resolve, reject }]);
    });
  }

  private async serve(submissions: Submission<State, Input, Event>[]): Promise<undefined> {
    const byKey = new Map<string, Job<State, Input, Event>>();
    for (const submission of submissions) {
      const { key } = submission;
      const name = nameOf(key);
      if (!byKey.get(name)?.submissions.push(submission))
        byKey.set(name, { key, submissions: [submission] });
    }
    await this.decide([...byKey.values()], false);
  }

  /** A fault that is no outage belongs to one machine, and halving finds it. */
  private async decide(given: Job<State, Input, Event>[], mustRead: boolean): Promise<void> {
    let jobs = given;
    try {
      for (let isFresh = mustRead; jobs.length > 0; isFresh = true) {
        jobs = await this.round(jobs, isFresh);
      }
    } catch (error) {
      const [first] = jobs;
      if (!first || !isRecordFault(error)) return this.reject(jobs, this.outage(error));
      if (mustRead && jobs.length === 1)
        return this.park(first, new Unreadable(error, this.cache.guess(first.key).stored.version));
      await this.decide(jobs.slice(0, jobs.length / 2), true);
      await this.decide(jobs.slice(jobs.length / 2), true);
    }
  }

  private reject(jobs: Job<State, Input, Event>[], error: unknown): void {
    for (const { reject } of jobs.flatMap((job) => job.submissions)) reject(error);
  }

  /** Gives the error for whoever asked. The record itself is not changed. */
  private async listAsParked({ tenant, id }: Key, { error }: Unreadable): Promise<ParkedError> {
    const subject = { tenant, kind: this.machine.name, recordId: id };
    await this.around.parked.add(subject, error);
    return new ParkedError(subject);
  }

  /** The batch does not wait for it. */
  private park(job: Job<State, Input, Event>, fault: Unreadable): void {
    this.listAsParked(job.key, fault).then(
      (error) => {
        const dueAt = this.around.clock.now() + PARKED_ALARM_MS;
        if (hasSource(job, 'alarm'))
          this.sweeper.reschedule({ ...job.key, version: fault.version, dueAt }, 0);
        this.reject([job], error);
      },
      (error: unknown) => this.reject([job], this.outage(error)),
    );
  }

  /** Gives back the jobs that must be decided again on a fresh read. */
  private async round(
    jobs: Job<State, Input, Event>[],
    isFresh: boolean,
  ): Promise<Job<State, Input, Event>[]> {
    const fresh = isFresh ? await this.cache.refresh(jobs.map(({ key }) => key)) : undefined;
    const facts = await this.factsFor(jobs);
    const now = this.around.clock.now();
    const plans: Plan<State, Input, Event>[] = [];
    const later: Job<State, Input, Event>[] = [];
    for (const [i, job] of jobs.entries()) {
      const base = fresh ? fresh[i] : this.cache.guess(job.key);
      const known = facts.get(job.key.tenant) as Facts;
      if (base instanceof Unreadable) this.park(job, base);
      else if (base) plans.push(planOf(this.machine, this.storage, job, base, now, known));
      else later.push(job);
    }
    for (const plan of plans.filter(needsResendAlarm)) {
      plan.change.dueAt = Math.min(plan.dueAt ?? Infinity, now + SEND_GRACE_MS);
      plan.change.needsAlarm = plan.leavesAlarm = true;
    }
    const changes = plans.flatMap(({ change }) => change ?? []);
    const landed = changes.length > 0 ? await this.storage.commit(changes) : [];
    let written = 0;
    for (const plan of plans) {
      // A write proves that its base was the latest. A decision without one has no such proof.
      if (plan.change) plan.stored = landed[written++];
      else if (isFresh || plan.submissions.every(({ source }) => isOwn(source)))
        plan.stored = plan.base.stored;
    }
    const committed = plans.filter((plan): plan is Committed<State, Input, Event> => !!plan.stored);
    // Each alarm sends by itself, so that a message that can never leave holds up no other for good.
    this.carryOut(committed.filter((plan) => !hasSource(plan, 'alarm')));
    for (const plan of committed) if (hasSource(plan, 'alarm')) this.carryOut([plan]);
    return [...plans.filter(({ stored }) => !stored), ...later];
  }

  private async factsFor(jobs: Job<State, Input, Event>[]): Promise<Map<string, Facts>> {
    const { factsOf } = this;
    if (!factsOf) return new Map();
    const tenants = [...new Set(jobs.map(({ key }) => key.tenant))];
    return new Map(
      await Promise.all(tenants.map(async (tenant) => [tenant, await factsOf(tenant)] as const)),
    );
  }

  private carryOut(plans: Committed<State, Input, Event>[]): void {
    const busy = plans.filter((plan) => !isIdle(plan));
    const sent = this.send(busy);
    for (const { change } of plans) if (change) this.sweeper.expect(change.dueAt);
    const now = this.around.clock.now();
    sent.then(
      () => busy.forEach((plan) => this.tidyUp(plan, now)),
      () => undefined,
    );
    for (const plan of plans) this.answer(plan, isIdle(plan) ? NOTHING_TO_SEND : sent);
  }

  /** Once the messages have left. */
  private tidyUp(plan: Committed<State, Input, Event>, committedAt: number): void {
    const { key, change, stored, dueAt } = plan;
    const isOver = change && this.machine.isOver?.(change.state);
    if (plan.leavesAlarm) {
      const alarm: Alarm = { tenant: key.tenant, id: key.id, version: stored.version, dueAt };
      const waitMs = hasSource(plan, 'alarm') ? 0 : SEND_GRACE_MS / 2;
      this.sweeper.reschedule(alarm, committedAt + waitMs);
    }
    if (
      change?.published !== undefined &&
      !plan.mayWait &&
      plan.reports.length >= RECEIPT_FROM &&
      !isOver
    )
      this.enqueue(key, { type: 'tick' }, 'receipt').catch(() => undefined);
  }

  private answer(plan: Committed<State, Input, Event>, sent: Promise<void>): void {
    const { key, submissions, base, decision, change, stored } = plan;
    if (change) for (const watcher of this.watchers) watcher(change.state, base.stored.state);
    let decided = 0;
    submissions.forEach((submission) => {
      const { resolve, reject, source, mayDefer } = submission;
      const verdict = (isOwn(source) ? undefined : decision.verdicts[decided++]) ?? [];
      if (!(verdict instanceof BelayError))
        return resolve({ state: stored.state, events: verdict, sent });
      if (verdict instanceof NotYet && !mayDefer)
        return void verdict.prepare().then(() => this.batcher.add([submission]), reject);
      if (verdict.code === 'internal' && source === 'alarm')
        return this.park(
          { key, submissions: [submission] },
          new Unreadable(verdict.cause, stored.version),
        );
      if (verdict.code === 'internal') {
        this.around.log.error(
          { err: verdict.cause, ...this.idsOf(key, stored) },
          `${this.machine.name} could not decide`,
        );
      }
      return reject(verdict);
    });
  }

  private send(plans: Committed<State, Input, Event>[]): Promise<void> {
    const [first] = plans;
    if (!first) return NOTHING_TO_SEND;
    const unsent = plans.map((plan) => unsentOf(plan, this.machine));
    const by = new Sending(
      this.around.send(unsent.flatMap(({ messages }) => messages)),
      new Set(unsent.flatMap(({ buildsOn }) => buildsOn ?? [])),
    );
    plans.forEach(({ key, stored, reports, mayWait }, i) => {
      const ids = unsent[i]?.ids as Set<string>;
      if (stored.version > 0) this.cache.keep(key, { stored, sent: { ids, by } });
      if (mayWait && reports.length > 0) this.feed.add(key);
      else this.feed.remove(key);
      this.receipts.remove(key);
      // Whoever next loads it would publish its last entry again.
      const { state } = stored;
      if (!mayWait && reports.length > 0 && state && this.machine.isOver?.(state) === false)
        this.receipts.add(key);
    });
    const ids = this.idsOf(first.key, first.stored);
    by.done.catch((err: unknown) => {
      // Sends that share a batch on the bus fail with one error, which is worth one line.
      if (err === this.lastFailure) return;
      this.lastFailure = err;
      this.around.log.warn({ err, ...ids }, 'a send failed, and will be made again');
    });
    return by.done;
  }

  private idsOf(key: Key, { state }: Stored<State>): object {
    return { ...key, ...(state && this.machine.about?.(state)) };
  }

  private outage(err: unknown): BelayError {
    // A process that stops closes its store under the requests that are still open.
    if (!this.around.isStopped())
      this.around.log.error({ err }, `the store failed for ${this.machine.name}`);
    return new BelayError('unavailable', 'The store did not answer. Send the same request again.');
  }
}

function isOutage(error: unknown): boolean {
  return error instanceof BelayError && error.code === 'unavailable';
}
