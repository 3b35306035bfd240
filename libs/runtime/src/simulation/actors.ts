import { type Approval, BelayError, type ClaimedCall, type Decision } from '@belay/messages';
import type { Fleet } from './fleet.ts';
import type { Network } from './network.ts';
import { ADMIN, agent, TENANT } from './refund-story.ts';
import type { World } from './world.ts';

/** Long enough to seal a segment of the transcript. */
const LARGE_RESULT = 'x'.repeat(33_000);

/** Customers, a worker and an operator. `trouble` is the chance of each way to be awkward. */
export class Actors {
  /** By lease: each is one time that a tool ran. */
  readonly effects = new Map<string, ClaimedCall>();
  /** The leases under which a worker reported a result. */
  readonly succeeded = new Set<string>();
  /** When each claim that got a call was first sent. */
  readonly handOuts: { tool: string; askedAt: number; gotAt: number }[] = [];
  readonly pauses: { tool?: string; from: number; to: number }[] = [];

  constructor(
    private readonly world: World,
    private readonly fleet: Fleet,
    private readonly trouble: number,
  ) {}

  async customer(runId: string, amount: number, network: Network): Promise<void> {
    const { world, fleet } = this;
    const request = {
      id: runId,
      agent: agent.name,
      user: `user-${amount}`,
      input: { runId, amount },
    };
    if (world.chance(this.trouble)) {
      const value = JSON.stringify({ ...request, tenant: TENANT });
      return network.publish([{ topic: 'tasks', key: null, value, headers: {} }]);
    }
    await fleet.call('orchestrator', ({ runs }) => runs.start(ADMIN, request));
    if (!world.chance(2 * this.trouble)) return;
    await world.sleep(world.random() * 8000);
    await fleet.call('orchestrator', ({ runs }) => runs.cancel(ADMIN, runId));
  }

  /** Asks both ways at once, which must still start one run. */
  async resume(id: string, endedBefore: number): Promise<void> {
    const { fleet } = this;
    await Promise.all([
      fleet.call('orchestrator', ({ resumes }) => resumes.one(ADMIN, id)),
      fleet.call('orchestrator', ({ resumes }) =>
        resumes.all(ADMIN, { to: new Date(endedBefore).toISOString(), limit: 2 }),
      ),
    ]);
  }

  async worker(): Promise<never> {
    for (;;) {
      const claim = {
        tools: ['lookup', 'refund'],
        max: 2,
        waitSeconds: 0,
        claimId: `${this.world.random()}`,
      };
      const askedAt = this.world.now;
      const calls = await this.fleet.call('tools', ({ claims }) => claims.take(TENANT, claim));
      this.handOuts.push(...calls.map(({ tool }) => ({ tool, askedAt, gotAt: this.world.now })));
      await Promise.all(calls.map((call) => this.perform(call)));
      await this.world.sleep(1000);
    }
  }

  async operator(): Promise<never> {
    for (; ; await this.world.sleep(1500)) {
      const query = { status: 'pending', limit: 10 } as const;
      const { items } = await this.fleet.call('approvals', (approvals) =>
        approvals.list(ADMIN, query),
      );
      await Promise.all(items.map((approval) => this.decide(approval)));
    }
  }

  /** Pauses the refunds, then everything, for a while each. */
  async onCall(): Promise<void> {
    const { world, fleet } = this;
    for (const request of [{ tool: 'refund' }, { tenant: true as const }]) {
      await world.sleep(world.random() * 4000);
      const { id } = await fleet.call('gateway', (settings) => settings.pause(ADMIN, request));
      const from = world.now;
      await world.sleep(8000);
      this.pauses.push({ ...request, from, to: world.now });
      // A request that is repeated after a crash finds it lifted.
      await fleet.call('gateway', (settings) => settings.lift(ADMIN, id)).catch(() => undefined);
    }
  }

  private async perform(call: ClaimedCall): Promise<void> {
    const { world, fleet, trouble } = this;
    const { id, lease } = call;
    this.effects.set(lease, call);
    if (world.chance(trouble)) return;
    if (world.chance(trouble)) await world.sleep(world.pick([3000, 7000]));
    await fleet.call('tools', ({ calls }) => calls.heartbeat(TENANT, { items: [{ id, lease }] }));
    const outcome = world.chance(trouble)
      ? { error: { message: 'It broke.', outcomeUnknown: world.chance(0.5) } }
      : { result: call.tool === 'lookup' && call.arguments.amount !== 5 ? LARGE_RESULT : 'done' };
    const { items } = await fleet.call('tools', ({ calls }) =>
      calls.settle(TENANT, { items: [{ id, lease, ...outcome }] }),
    );
    if (items[0]?.held && !outcome.error) this.succeeded.add(lease);
  }

  private async decide({ id, kind, digest }: Approval): Promise<void> {
    const { world } = this;
    const choices: Decision[] =
      kind === 'tool_call'
        ? [
            { decision: 'approve' },
            { decision: 'reject', reason: 'No.' },
            { decision: 'modify', arguments: { amount: 600 } },
          ]
        : [
            { decision: 'succeeded', result: 'done' },
            { decision: 'failed', reason: 'No.' },
            { decision: 'retry' },
          ];
    const decision = this.trouble > 0 ? world.pick(choices) : (choices[0] as Decision);
    const person = { ...ADMIN, actor: { ...ADMIN.actor, name: world.pick(['ann', 'bob', 'cy']) } };
    if (world.chance(this.trouble)) await world.sleep(26_000);
    await this.fleet
      .call('approvals', (approvals) => approvals.decide(person, id, { ...decision, digest }))
      .catch((error: unknown) => {
        if (!(error instanceof BelayError && error.code === 'conflict')) throw error;
      });
  }
}
