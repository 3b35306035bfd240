import { BelayError, EMPTY_TALLY } from '@belay/messages';
import { Durable } from '@belay/durable';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { waitsForPerson } from '../core/machine/client/client-calls.ts';
import type { ClientMessage, ClientRequest, Legacy } from '../core/machine/client/client-state.ts';
import { Overtaken } from '../core/machine/client/decide-requests.ts';
import { legacyOf } from '../core/machine/client/evolve-client.ts';
import type { RunStarted } from '../core/machine/events.ts';
import { started } from '../core/machine/evolve.ts';
import type { RunInput } from '../core/machine/inputs.ts';
import { type ActiveRun, isErased, type RunState } from '../core/machine/state.ts';
import { RunQuota } from '../core/runs/run-quota.ts';
import { RunWatch } from '../core/runs/run-watch.ts';
import { Runs } from '../core/runs/runs.ts';
import { StartTurns } from '../core/runs/start-turns.ts';
import type { Visit } from './visit.ts';

const MAX_TRIES = 5;
const STOPPING_SECONDS = 10;

/** What one request is to a run, whichever that turns out to be. */
export interface Turn {
  agent: string;
  /** The same for the same key, user and body. */
  fingerprint: string;
  /** The run whose calls it has the results of. */
  continues?: { runId: string; results: ClientMessage[] };
  first(key: Key): Promise<RunStarted>;
  requestTo(
    run: ActiveRun,
  ): Promise<Omit<ClientRequest, 'ticket' | 'fingerprint' | 'by' | 'follows'>>;
}

const nth = (name: string, number: number): string => (number === 1 ? name : `${name}:${number}`);

const isCallersOwn = ({ client, head }: RunState, { caller, user }: Visit): boolean =>
  client !== undefined && head.user === user && head.starters[0] === caller.actor.name;

const leftBy = (run: RunState): Legacy | undefined =>
  run.ending ? run.client?.legacy : legacyOf(run);

/** Finds the run that a request is a turn of, or starts one, and puts the request to it. */
@Injectable()
export class Entrance {
  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly quota: RunQuota,
    private readonly turns: StartTurns,
  ) {}

  async enter(visit: Visit, turn: Turn, ticket: string): Promise<RunState> {
    for (let tries = 1; ; tries++) {
      try {
        return await (visit.name === undefined
          ? this.enterUnnamed(visit, turn, ticket)
          : this.enterNamed(visit, visit.name, turn, ticket));
      } catch (error) {
        if (!(error instanceof Overtaken) || tries === MAX_TRIES) throw error;
      }
    }
  }

  private async enterUnnamed(visit: Visit, turn: Turn, ticket: string): Promise<RunState> {
    const { tenant } = visit.caller;
    const { runId, results = [] } = turn.continues ?? {};
    const found =
      runId === undefined ? undefined : await this.runs.host.read({ tenant, id: runId });
    const earlier = found && isCallersOwn(found, visit) ? found : undefined;
    let legacy = earlier && leftBy(earlier);
    if (earlier && earlier.head.agent !== turn.agent) {
      const left = leftBy(await this.submit(earlier, { type: 'client.finish', results }));
      legacy = left && { ...left, spent: EMPTY_TALLY };
    } else if (earlier && !earlier.ending) {
      const run = await this.goOn(visit, earlier, turn, ticket);
      if (run) return run;
    }
    return (
      (await this.joinWaiting(tenant, turn, ticket)) ??
      this.start(visit, { tenant, id: this.runs.newId() }, turn, ticket, legacy)
    );
  }

  /** A run that has ended is followed by NAME:2, and that by NAME:3. */
  private async enterNamed(
    visit: Visit,
    name: string,
    turn: Turn,
    ticket: string,
  ): Promise<RunState> {
    const { tenant } = visit.caller;
    const { number, run } = await this.latestOf(tenant, name);
    const refuse = (why: string): BelayError =>
      new BelayError('conflict', `Belay-Run: The run "${run?.id}" ${why}`);
    if (run && !isErased(run) && !isCallersOwn(run, visit))
      throw refuse('is not of this key and this Belay-User. Give another name.');
    if (run && !isErased(run) && run.head.agent !== turn.agent)
      throw refuse(`has the model "${run.head.agent}". Give that, or another name.`);
    if (!run || run.ending)
      return this.start(
        visit,
        { tenant, id: nth(name, number + 1) },
        turn,
        ticket,
        run && leftBy(run),
      );
    const next = await this.goOn(visit, run, turn, ticket);
    if (next) return next;
    throw refuse(
      waitsForPerson(run)
        ? 'waits for a person, for another request. Send that one again, or cancel the run.'
        : 'is serving another request. Send this one after it, or without the header.',
    );
  }

  private async latestOf(
    tenant: string,
    name: string,
  ): Promise<{ number: number; run?: RunState }> {
    let latest: { number: number; run?: RunState } = { number: 0 };
    for (let [step, isRising] = [1, true]; step >= 1; step *= isRising ? 2 : 0.5) {
      const number = latest.number + step;
      const run = await this.runs.host.read({ tenant, id: nth(name, number) });
      if (run && !run.ending) return { number, run };
      if (run) latest = { number, run };
      else isRising = false;
    }
    return latest;
  }

  /** Undefined if another request has the run. */
  private async goOn(
    visit: Visit,
    run: ActiveRun,
    turn: Turn,
    ticket: string,
  ): Promise<RunState | undefined> {
    const open = run.client?.request;
    if (run.stopping) {
      await this.watch.untilEnded(run, STOPPING_SECONDS, visit.signal);
      throw new Overtaken(run);
    }
    if (!open)
      return this.submit(run, {
        type: 'client.request',
        request: await this.requestOf(visit, run, turn, ticket),
      });
    if (await this.watch.presence.isOpen(open.ticket)) return undefined;
    if (open.fingerprint === turn.fingerprint) return this.join(run, ticket);
    if (open.collectMs !== undefined || !open.ticket) return undefined;
    await this.submit(run, { type: 'client.leave', ticket: open.ticket });
    throw new Overtaken(run);
  }

  /** Of the runs in which this very request has waited for a person, one that has no client. */
  private async joinWaiting(
    tenant: string,
    { fingerprint }: Turn,
    ticket: string,
  ): Promise<RunState | undefined> {
    const ids = await this.runs.journal.waiting.runsOf(tenant, fingerprint);
    const found = ids.map(async (id): Promise<ActiveRun[]> => {
      const run = await this.runs.host.read({ tenant, id });
      if (!run || run.ending || run.stopping) return [];
      const open = run.client?.request;
      const isSame = open?.fingerprint === fingerprint && open.collectMs !== undefined;
      return isSame && !(await this.watch.presence.isOpen(open.ticket)) ? [run] : [];
    });
    const free = (await Promise.all(found)).flat();
    const run = free.find((one) => !waitsForPerson(one)) ?? free[0];
    return run && this.join(run, ticket);
  }

  private join(run: ActiveRun, ticket: string): Promise<RunState> {
    return this.submit(run, { type: 'client.join', ticket, replaces: run.client?.request?.ticket });
  }

  private async start(
    visit: Visit,
    key: Key,
    turn: Turn,
    ticket: string,
    legacy?: Legacy,
  ): Promise<RunState> {
    const first = { ...(await turn.first(key)), legacy };
    const run = started(first, { ...key, now: this.durable.clock.now() });
    const request = await this.requestOf(visit, run, turn, ticket);
    return this.turns.take(key.tenant, async () => {
      if (visit.signal.aborted) throw new BelayError('unavailable', 'The caller has gone.');
      await this.quota.admit(key.tenant);
      return this.submit(run, { type: 'start', first, request }).catch((error: BelayError) => {
        throw error.code === 'conflict' ? new Overtaken(run) : error;
      });
    });
  }

  private async requestOf(
    { caller }: Visit,
    run: ActiveRun,
    turn: Turn,
    ticket: string,
  ): Promise<ClientRequest> {
    const { fingerprint } = turn;
    const follows = run.client?.replies.length ?? 0;
    return { ...(await turn.requestTo(run)), ticket, fingerprint, follows, by: caller.actor };
  }

  private async submit({ tenant, id }: RunState, input: RunInput): Promise<RunState> {
    return (await this.runs.host.submit({ tenant, id }, input)).state as RunState;
  }
}
