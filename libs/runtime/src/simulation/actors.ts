import assert from 'node:assert/strict';
import { readCallToken } from '@belay/access';
import { type Approval, BelayError, type ClaimedCall, type Decision } from '@belay/messages';
import type { Run } from '@belay/messages';
import type { Fleet } from './fleet.ts';
import { ownStep } from './plots/async-workflow.ts';
import { BODY_TOOL } from './plots/plot.ts';
import { ADMIN, TENANT } from './refund-story.ts';
import type { Stage } from './stage.ts';
import type { World } from './world.ts';

/** Long enough to seal a segment of the transcript. */
const LARGE_RESULT = 'x'.repeat(33_000);

/** It names the order, so that a result in the wrong place shows. */
const receiptFor = (args?: Record<string, unknown> | null): string => String(args?.order ?? 'done');

/** For a refusal that a repeated or late request may meet. */
export const unless =
  (...codes: BelayError['code'][]) =>
  (error: unknown): void => {
    if (!(error instanceof BelayError && codes.includes(error.code))) throw error;
  };

/** Customers, a worker and an operator. `trouble` is the chance of each way to be awkward. */
export class Actors {
  /** When each answer that held a call left tool-runner, whether or not it arrived. */
  readonly handOuts: { tool: string; at: number }[] = [];
  readonly pauses: { tool?: string; from: number; to: number }[] = [];

  private readonly world: World;
  private readonly fleet: Fleet;
  private readonly trouble: number;

  constructor(private readonly stage: Stage) {
    ({ world: this.world, fleet: this.fleet } = stage);
    this.trouble = stage.scenario.trouble;
  }

  async customer(runId: string, amount: number): Promise<void> {
    const { world, fleet } = this;
    const threadId = this.stage.scenario.plot?.threadId;
    // A thread is one user's. Those who ask for 499 name none, and count under their key's name.
    const user = amount === 499 ? undefined : `user-${threadId ?? amount}`;
    const request = {
      id: runId,
      agent: this.stage.terms.agent.name,
      user,
      input: { runId, amount },
      threadId,
    };
    if (user && world.chance(this.trouble)) {
      const value = JSON.stringify({ ...request, tenant: TENANT });
      return this.stage.network.publish([{ topic: 'tasks', key: null, value, headers: {} }]);
    }
    await fleet.call('orchestrator', ({ threads }) => threads.start(ADMIN, request));
    this.stage.witness({ type: 'accepted', runId });
    if (!world.chance(2 * this.trouble)) return;
    await world.sleep(world.random() * (this.stage.scenario.plot ? 25_000 : 8000));
    await fleet.call('orchestrator', ({ runs }) => runs.cancel(ADMIN, runId));
  }

  /** Asks both ways at once, which must still start one run for each. */
  async resume(failed: Run[]): Promise<void> {
    const { fleet } = this;
    await this.world.sleep(1);
    const request = { to: new Date(this.world.now).toISOString(), limit: 2 };
    await Promise.all(
      failed.flatMap(({ id }) => [
        fleet.call('orchestrator', ({ resumes }) => resumes.one(ADMIN, id)),
        fleet.call('orchestrator', ({ resumes }) => resumes.all(ADMIN, request)),
      ]),
    );
  }

  worker(): Promise<never> {
    const { world, fleet } = this;
    return this.stage.poll('tool_calls', 1000, async () => {
      const claimId = `${world.random()}`;
      const claim = {
        tools: ['lookup', 'refund', 'step', BODY_TOOL],
        max: 2,
        waitSeconds: 0,
        claimId,
      };
      if (world.chance(this.trouble)) await this.stranger();
      const calls = await fleet.call('tools', async ({ claims }) => {
        const taken = await claims.take(TENANT, claim);
        this.handOuts.push(...taken.map(({ tool }) => ({ tool, at: world.now })));
        return taken;
      });
      return Promise.all(calls.map((call) => this.perform(call)));
    });
  }

  /** Another team's worker, whose tools have the same names. */
  private async stranger(): Promise<void> {
    const claim = { tools: ['lookup', 'refund'], agents: ['hr'], max: 2, waitSeconds: 0 };
    const calls = await this.fleet.call('tools', ({ claims }) => claims.take(TENANT, claim));
    assert.equal(calls.length, 0, "A worker was given another agent's call");
  }

  operator(): Promise<never> {
    return this.stage.poll('approvals', 1500, async () => {
      const query = { status: 'pending', limit: 10 } as const;
      const { items } = await this.fleet.call('approvals', (approvals) =>
        approvals.list(ADMIN, query),
      );
      return Promise.all(items.map((approval) => this.decide(approval)));
    });
  }

  /** Pauses the refunds, then everything, for a while each. An agent's pause holds its children too. */
  async onCall(): Promise<void> {
    const { world, fleet } = this;
    const everything = world.pick([
      { tenant: true as const },
      { agent: this.stage.terms.agent.name },
    ]);
    for (const request of [{ tool: 'refund' }, everything]) {
      await world.sleep(world.random() * 4000);
      const { id } = await fleet.call('gateway', (settings) => settings.pause(ADMIN, request));
      const from = world.now;
      await world.sleep(8000);
      this.pauses.push({ ...request, from, to: world.now });
      await this.lift(id);
    }
    // A frozen gateway may yet serve a request for a pause that its caller gave up on.
    this.stage
      .poll('tenant_settings', 2000, async () => {
        const { pauses } = await fleet.call('gateway', (settings) => settings.read(TENANT));
        return Promise.all(pauses.map(({ id }) => this.lift(id)));
      })
      .catch(world.fail);
  }

  /** A request that is repeated finds it lifted. */
  private async lift(id: string): Promise<void> {
    await this.fleet
      .call('gateway', (settings) => settings.lift(ADMIN, id))
      .catch(unless('not_found'));
  }

  private async perform(call: ClaimedCall): Promise<void> {
    const { world, fleet, trouble } = this;
    const { id, lease } = call;
    // As one of a deploy with another schema does.
    if (world.chance(trouble / 2)) {
      const items = [{ id, lease, error: { message: 'It would drop amount.', declined: true } }];
      return void (await fleet.call('tools', ({ calls }) => calls.settle(TENANT, { items })));
    }
    if (call.replay) return this.replay(call);
    this.stage.witness({ type: 'effect', call });
    if (world.chance(trouble && (this.stage.scenario.plot?.workerDeaths ?? trouble))) return;
    if (world.chance(trouble)) await world.sleep(world.pick([3000, 7000]));
    await fleet.call('tools', ({ calls }) => calls.heartbeat(TENANT, { items: [{ id, lease }] }));
    const isLarge = this.stage.scenario.largeResults && call.tool === 'lookup';
    const outcome = world.chance(trouble)
      ? { error: { message: 'It broke.', outcomeUnknown: world.chance(0.5) } }
      : {
          result:
            isLarge && call.arguments.amount !== 5 ? LARGE_RESULT : receiptFor(call.arguments),
        };
    if (outcome.error?.outcomeUnknown === false) this.stage.witness({ type: 'failed', call });
    if (!outcome.error && world.chance(trouble)) return this.finishLater(call, outcome);
    const { items } = await fleet.call('tools', ({ calls }) =>
      calls.settle(TENANT, { items: [{ id, lease, ...outcome }] }),
    );
    if (items[0]?.held && !outcome.error) this.stage.witness({ type: 'succeeded', call });
  }

  /** The result races the worker's word, and the deadline. */
  private async finishLater(
    { id, lease, token }: ClaimedCall,
    outcome: { result: unknown },
  ): Promise<void> {
    const { world, fleet } = this;
    const items = [{ id, lease, later: { timeoutSeconds: 10 } }];
    const said = fleet.call('tools', ({ calls }) => calls.settle(TENANT, { items }));
    const given = world
      .sleep(world.pick([0, 3000, 12_000]))
      .then(() => fleet.call('tools', ({ later }) => later.give(readCallToken(token), outcome)))
      .catch(unless('conflict', 'unauthenticated'));
    await Promise.all([said, given]);
  }

  /** It keeps nothing, and so reads all rounds each time. */
  private async replay({ id, lease, tool, arguments: args, replay }: ClaimedCall): Promise<void> {
    const { world, fleet } = this;
    if (world.chance(this.trouble)) return;
    const all = await fleet
      .call('tools', ({ rounds }) => rounds.read({ tenant: TENANT, id }, { lease, from: 0 }))
      .catch(unless('not_found'));
    const body = this.stage.scenario.plot?.body;
    if (!all || !body || !replay) return;
    const outcome =
      tool === BODY_TOOL
        ? { result: body(all) }
        : ownStep(body, all, Number(args.step), replay.now);
    await fleet.call('tools', ({ calls }) =>
      calls.settle(TENANT, { items: [{ id, lease, ...outcome }] }),
    );
  }

  private async decide({ id, kind, digest, arguments: args }: Approval): Promise<void> {
    const { world } = this;
    const choices: Decision[] =
      kind === 'tool_call'
        ? [
            { decision: 'approve' },
            { decision: 'reject', reason: 'No.' },
            { decision: 'modify', arguments: { ...args, amount: 600 } },
          ]
        : [
            { decision: 'succeeded', result: receiptFor(args) },
            { decision: 'failed', reason: 'No.' },
            { decision: 'retry' },
          ];
    const decision = this.trouble > 0 ? world.pick(choices) : (choices[0] as Decision);
    const person = { ...ADMIN, actor: { ...ADMIN.actor, name: world.pick(['ann', 'bob', 'cy']) } };
    // About as long as an approval lasts, so that the decision races the expiry.
    if (world.chance((kind === 'tool_call' ? 3 : 1) * this.trouble))
      await world.sleep(world.pick([24_000, 26_000]));
    this.stage.witness({ type: 'vote', approvalId: id, person: person.actor.name, decision });
    await this.fleet
      .call('approvals', (approvals) => approvals.decide(person, id, { ...decision, digest }))
      .catch(unless('conflict'));
  }
}
