import { Config } from '@belay/config';
import { type Provider, ProviderFailure } from '@belay/llm-router';
import { AgentDefinition, costOf, type ModelAnswer, type TranscriptEntry } from '@belay/messages';
import type { World } from './world.ts';

export const TENANT = 'acme';
export const NEEDS_APPROVAL_OVER = 500;

const MODELS = ['primary', 'fallback'];
const price = { inputPerMillion: '10', outputPerMillion: '1000' };

export const config = new Config(
  new Map(MODELS.map((name) => [name, { provider: 'scripted', script: [], price }])),
);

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

/** Two models that count what they bill. `trouble` is the chance of each way to go wrong. */
export class SimulatedModels {
  readonly billedNanos = new Map<string, bigint>();
  readonly providers = new Map<string, Provider>(
    MODELS.map((name) => [
      name,
      { name, timeoutMs: 5000, complete: ({ entries }, signal) => this.complete(entries, signal) },
    ]),
  );

  constructor(
    private readonly world: World,
    private readonly trouble: number,
  ) {}

  private async complete(
    entries: TranscriptEntry[],
    signal: AbortSignal,
  ): ReturnType<Provider['complete']> {
    const { world, trouble } = this;
    if (world.chance(trouble)) throw new ProviderFailure('unavailable', '503');

    const { runId, amount } = JSON.parse(entries[1]?.text ?? '') as {
      runId: string;
      amount: number;
    };
    const usage = {
      inputTokens: entries.reduce((sum, { text }) => sum + text.length, 0),
      outputTokens: 100,
    };
    this.billedNanos.set(runId, (this.billedNanos.get(runId) ?? 0n) + costOf(usage, price));
    await new Promise((answer, fail) => {
      signal.addEventListener('abort', () => fail(new ProviderFailure('lost', 'Aborted.')));
      if (!world.chance(trouble)) void world.sleep(world.pick([0, 300, 3000])).then(answer);
    });
    return { answer: this.answer(entries, amount), usage };
  }

  private answer(entries: TranscriptEntry[], amount: number): ModelAnswer {
    if (entries.length === 2) {
      const calls = ['lookup', 'refund'].map((tool) => ({
        tool,
        arguments: JSON.stringify({ amount }),
      }));
      return { text: '', calls, finish: 'complete' };
    }
    const isWrong = entries.at(-1)?.role === 'tool' || this.world.chance(this.trouble);
    return {
      text: isWrong ? '{}' : '```json\n{"refunded":true}\n```',
      calls: [],
      finish: 'complete',
    };
  }
}
