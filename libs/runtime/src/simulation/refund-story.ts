import { isDeepStrictEqual } from 'node:util';
import { Config, type Traffic } from '@belay/config';
import { type Provider, ProviderFailure } from '@belay/llm-router';
import {
  AgentDefinition,
  type Caller,
  type ClaimedCall,
  costOf,
  type Prompt,
} from '@belay/messages';
import type { Witness } from './invariants/facts.ts';
import { type Plot, readingOf } from './plots/plot.ts';
import type { World } from './world.ts';

export const TENANT = 'acme';
export const ADMIN: Caller = {
  tenant: TENANT,
  actor: { name: 'admin', via: 'key' },
  roles: ['admin'],
  groups: [],
};
const NEEDS_APPROVAL_OVER = 500;

export type Outage = ProviderFailure | 'hangs' | undefined;

const MODELS = ['primary', 'fallback'];
export const price = { inputPerMillion: '10', outputPerMillion: '1000' };

export function configWith(
  traffic: Partial<Traffic> = {},
  hasWebhook = true,
  httpTools = {},
): Config {
  const model = { provider: 'scripted', price, timeoutSeconds: 5, ...traffic };
  const ends = {
    url: 'http://receiver.invalid',
    format: 'slack',
    events: ['run.ended'],
    tenants: [TENANT],
  };
  return Config.of({
    models: Object.fromEntries(MODELS.map((name) => [name, model])),
    webhooks: hasWebhook ? { ends } : {},
    httpTools,
  });
}

export const agent = AgentDefinition.parse({
  name: 'refund',
  models: MODELS,
  maxOutputTokens: 100,
  maxActiveSeconds: 60,
  tools: [
    { name: 'lookup', idempotent: true, leaseSeconds: 4 },
    { name: 'refund', leaseSeconds: 4, inputSchema: { required: ['amount'] } },
  ],
  policy: [
    {
      tool: 'refund',
      when: `args.amount > ${NEEDS_APPROVAL_OVER}`,
      action: 'require_approval',
      expiresInSeconds: 25,
    },
  ],
  output: { schema: { type: 'object', required: ['refunded'] }, repairAttempts: 1 },
});

/** The agent's policy and contract, stated again so that no check rests on the code that it checks. */
export const REFUND_RULES = {
  needsApproval: (call: ClaimedCall): boolean =>
    ['refund', 'shop.refund'].includes(call.tool) &&
    Number(call.arguments.amount) > NEEDS_APPROVAL_OVER,
  isRightOutput: (output: unknown): boolean => isDeepStrictEqual(output, { refunded: true }),
};

/** One request, as its provider saw it. */
export interface SeenCall {
  model: string;
  at: number;
  /** How many were open at that model, with this one. */
  open: number;
}

/** Two models that count what they bill. `trouble` is the chance of each way to go wrong. */
export class SimulatedModels {
  readonly seen: SeenCall[] = [];
  private readonly open = new Map<string, number>();

  constructor(
    private readonly world: World,
    private readonly trouble: number,
    private readonly witness: Witness,
    private readonly plot: Plot,
    private readonly outageOf: (model: string, now: number) => Outage = () => undefined,
  ) {}

  async of(model: string): Promise<Provider> {
    const count = (change: number): number => {
      this.open.set(model, (this.open.get(model) ?? 0) + change);
      return this.open.get(model) ?? 0;
    };
    return {
      complete: (prompt, { signal }) => {
        this.seen.push({ model, at: this.world.now, open: count(1) });
        const outage = this.outageOf(model, this.world.now);
        return this.complete(prompt, signal, outage).finally(() => count(-1));
      },
    };
  }

  private async complete(
    prompt: Prompt,
    signal: AbortSignal,
    outage: Outage,
  ): ReturnType<Provider['complete']> {
    const { world, trouble, plot } = this;
    if (outage instanceof ProviderFailure) throw outage;
    if (world.chance(trouble)) throw new ProviderFailure('unavailable', '503');

    const reading = readingOf(prompt);
    const { runId, entries } = reading;
    if (plot.overflows?.(reading)) throw new ProviderFailure('overflow', 'Too long.');
    const usage = {
      inputTokens: entries.reduce((sum, { text }) => sum + text.length, 0),
      outputTokens: 100,
    };
    this.witness({ type: 'billed', runId, nanos: costOf(usage, price) });
    await new Promise((answer, fail) => {
      signal.addEventListener('abort', () => fail(new ProviderFailure('lost', 'Aborted.')));
      if (outage || world.chance(trouble)) return;
      void world.sleep(world.pick([0, 300, 3000])).then(answer);
    });
    return { answer: plot.answer(reading, world, trouble), usage };
  }
}
