import { type Price, type Rates, toNanos, toUsd } from '@belay/messages';
import type { calcPrice, ModelPrice, PriceOptions } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import type { Config, RemoteModel } from './config.ts';
import { DEARER, REGIONAL, dearestTierOpenTo, tierAskedBy } from './price-tiers.ts';
import { VENDORS } from './vendors.ts';

const FREE: Price = { inputPerMillion: '0', outputPerMillion: '0' };
/** Some vendors' prices depend on the time of day. */
const LOOK_UP_EVERY_MS = 60_000;

let library: Promise<{ calcPrice: typeof calcPrice }> | undefined;

/** Where in the library to look, best first. A server of the operator's own is in no list. */
function sourcesOf({ provider, baseUrl }: RemoteModel): PriceOptions[] {
  const { priceList } = VENDORS[provider];
  if (priceList) return [{ providerId: priceList }];
  return provider === 'openai-compatible' ? [{ providerApiUrl: baseUrl }, {}] : [];
}

function ratesAt(listed: ModelPrice, inputTokens: number, factor: number): Rates | undefined {
  const [input, output, read, write] = ['input', 'output', 'cache_read', 'cache_write']
    .map((kind) => {
      const rate = listed[`${kind}_mtok`];
      if (typeof rate !== 'object') return rate;
      return rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base;
    })
    .map((rate) => (rate === undefined ? rate : toUsd(toNanos((rate * factor).toFixed(9)))));
  if (!input || !output) return undefined;
  return {
    inputPerMillion: input,
    outputPerMillion: output,
    cachedInputPerMillion: read,
    cacheWritePerMillion: write,
  };
}

function priceFrom(listed: ModelPrice, factor: number): Price | undefined {
  const rates = ratesAt(listed, 0, factor);
  const starts = Object.values(listed).flatMap((rate) =>
    typeof rate === 'object' ? rate.tiers.map(({ start }) => start) : [],
  );
  if (!rates || starts.length === 0) return rates;
  const longPrompts = [...new Set(starts)].map((overTokens) => ({
    overTokens,
    ...(ratesAt(listed, overTokens + 1, factor) ?? rates),
  }));
  return { ...rates, longPrompts };
}

/** Anthropic bills a cache write at 1.25 times the input, whether or not the operator says so. */
function withCacheWrites<Given extends Rates>(rates: Given): Given {
  const usual = toUsd((toNanos(rates.inputPerMillion) * 5n + 3n) / 4n);
  return { ...rates, cacheWritePerMillion: rates.cacheWritePerMillion ?? usual };
}

/** The operator's price for a model, or else the library's. An unknown price is null, never zero. */
export class PriceList {
  private readonly listed = new LRUCache<string, { price: Price | null; at: number }>({
    max: 1000,
  });

  constructor(
    private readonly config: Config,
    private readonly lookUp: typeof calcPrice,
  ) {}

  /** The library is a megabyte of data, so only the services that need it load it. */
  static async load(config: Config): Promise<PriceList> {
    library ??= import('@pydantic/genai-prices');
    return new PriceList(config, (await library).calcPrice);
  }

  /** What a hold must cover. */
  dearestPriceOf(name: string, now: number): Price | null {
    const model = this.config.model(name);
    const asked = this.priceOf(name, now);
    if (!asked || !model || !('extraBody' in model)) return asked;
    const other = this.priceOf(name, now, dearestTierOpenTo(model));
    return other && toNanos(other.inputPerMillion) > toNanos(asked.inputPerMillion) ? other : asked;
  }

  /** At the tier that a reply names, or else at the one that its entry asks for. The operator's price has no tiers. */
  priceOf(name: string, now: number, served?: string): Price | null {
    const model = this.config.model(name);
    if (!model) return null;
    const { price, provider } = model;
    if (price && 'extraBody' in model && VENDORS[model.provider].api === 'messages') {
      return { ...withCacheWrites(price), longPrompts: price.longPrompts?.map(withCacheWrites) };
    }
    if (price || provider === 'scripted') return price ?? FREE;
    if (provider === 'module') return null;
    if (VENDORS[provider].isFree) return FREE;

    // A cloud's reply does not say what its region adds.
    const tier = (!VENDORS[provider].regionVariables && served) || tierAskedBy(model);
    const key = `${tier} ${name}`;
    const cached = this.listed.get(key);
    if (cached && Math.floor(cached.at / LOOK_UP_EVERY_MS) === Math.floor(now / LOOK_UP_EVERY_MS)) {
      return cached.price;
    }
    const fresh = { price: this.listPrice(model, tier, now) ?? null, at: now };
    this.listed.set(key, fresh);
    return fresh.price;
  }

  private listPrice(model: RemoteModel, tier: string, now: number): Price | undefined {
    const when = { timestamp: new Date(now), priceContext: { service_tier: tier } };
    const found = sourcesOf(model)
      .map((source) => this.lookUp({}, model.model, { ...source, ...when }))
      .find(Boolean);
    const hasTier = found?.model.price_variants?.some((one) => one.when.service_tier === tier);
    if (!found || (DEARER.has(tier) && !hasTier)) return undefined;
    const ofEmbedder = found.model.id.includes('embed') && { output_mtok: 0 };
    return priceFrom({ ...ofEmbedder, ...found.model_price }, REGIONAL.has(tier) ? 1.1 : 1);
  }
}
