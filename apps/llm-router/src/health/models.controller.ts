import { CallerOf } from '@belay/access';
import { Config, PriceList } from '@belay/config';
import { Durable } from '@belay/durable';
import { Serves } from '@belay/http';
import type { Caller, ModelHealth, ModelRetirement, Page, RetirementQuery } from '@belay/messages';
import { Controller, Query } from '@nestjs/common';
import { type Breaker, stanceOf } from '../breaker/breaker-machine.ts';
import { Breakers } from '../breaker/breakers.ts';
import { Retirements } from './retirements.ts';

const isoOf = (time: number): string => new Date(time).toISOString();

function healthOf(
  breaker: Breaker | undefined,
  now: number,
): Pick<ModelHealth, 'status' | 'failures' | 'retryAt' | 'lastFailure'> {
  if (!breaker) return { status: 'up', failures: 0, retryAt: null, lastFailure: null };
  const { failures, nextProbeAt, pausedUntil, lastFailure: last } = breaker;
  const lastFailure = { at: isoOf(last.at), detail: last.detail };
  if (stanceOf(breaker, now) === 'closed')
    return { status: 'up', failures, retryAt: null, lastFailure };
  const status = nextProbeAt === null ? 'throttled' : last.isOutOfCredit ? 'out_of_credit' : 'down';
  return { status, failures, retryAt: isoOf(Math.max(nextProbeAt ?? 0, pausedUntil)), lastFailure };
}

/** Models belong to no tenant, and a failure's text may quote any tenant's request. Only the operator reads it. */
@Controller()
export class ModelsController {
  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly breakers: Breakers,
    private readonly retirements: Retirements,
  ) {}

  @Serves('GET /v1/models/retirement')
  retirement(@Query() { model }: RetirementQuery): Promise<ModelRetirement> {
    return this.retirements.of(model);
  }

  /** The declared models, and for the operator each reference that has ever failed. It calls none. */
  @Serves('GET /v1/models')
  async list(@CallerOf() { actor }: Caller): Promise<Page<ModelHealth>> {
    const isOperator = actor.via === 'operator';
    const breakers = new Map(
      (await this.breakers.list()).map((breaker) => [breaker.model, breaker]),
    );
    const prices = await PriceList.load(this.config);
    const now = this.durable.clock.now();
    const items = [
      ...new Set([...this.config.models.keys(), ...(isOperator ? breakers.keys() : [])]),
    ].flatMap((name) => {
      const { provider, model = null } = this.config.model(name) ?? {};
      if (!provider) return [];
      return {
        name,
        provider,
        model,
        ...healthOf(breakers.get(name), now),
        ...(!isOperator && { lastFailure: null }),
        price: prices.priceOf(name, now),
        isEmbedder: name === this.config.knowledge.embedder || undefined,
      };
    });
    return { items, next: null };
  }
}
