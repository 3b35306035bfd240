import {
  addTallies,
  EMPTY_TALLY,
  type Spend,
  type SpendPage,
  type SpendQuery,
  type SpendSum,
  type Tally,
  toFullUsage,
  toNanos,
  toPage,
  toUsd,
} from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { dayOf, startOf } from '@belay/rules';
import { Ledger } from '../holds/ledger.ts';
import { chargesIn, HOUR_MS, hourOf, type Line } from './buckets.ts';
import { SpendProjection } from './spend-projection.ts';

function keyOf(line: Line, { groupBy, timeZone }: SpendQuery): string | null {
  if (groupBy === 'day') return dayOf(line.at, timeZone);
  if (groupBy === 'hour') return new Date(hourOf(line.at)).toISOString();
  if (groupBy === 'agent' || groupBy === 'model' || groupBy === 'user') return line[groupBy];
  const label = groupBy.slice('label:'.length);
  return Object.hasOwn(line.labels, label) ? (line.labels[label] ?? null) : null;
}

function sumOf(tally: Tally): SpendSum {
  const { inputTokens, outputTokens, costUsd, ...parts } = toFullUsage(tally);
  const reportedUsd = toUsd(BigInt(tally.nanos) - BigInt(tally.estimatedNanos));
  return { inputTokens, outputTokens, costUsd, reportedUsd, ...parts };
}

/** Sorts as the keys do, with null before the empty one, and is safe in a URL whatever a user is called. */
const byKey = ({ key }: Spend): string =>
  key === null ? 'j' : `k${Buffer.from(key).toString('hex')}`;

/** Every difference from it has as many digits. */
const BEYOND_ANY_COST = 2n * 10n ** 24n - 1n;

const byCost = (spend: Spend): string =>
  `c${BEYOND_ANY_COST - toNanos(spend.costUsd)}${byKey(spend)}`;

@Injectable()
export class SpendReport {
  constructor(
    private readonly ledger: Ledger,
    private readonly projection: SpendProjection,
  ) {}

  async report(tenant: string, query: SpendQuery): Promise<SpendPage> {
    const { after = '', limit, user, order } = query;
    const cursorOf = order === 'cost' ? byCost : byKey;
    await this.projection.catchUp(tenant);
    const sums = new Map<string | null, Tally>();
    for await (const line of this.lines(tenant, query)) {
      if (user !== undefined && line.user !== user) continue;
      const key = keyOf(line, query);
      sums.set(key, addTallies(sums.get(key) ?? EMPTY_TALLY, line.tally));
    }
    const items = [...sums]
      .map(([key, tally]) => ({ key, ...sumOf(tally) }))
      .map((item) => ({ item, cursor: cursorOf(item) }))
      .filter(({ cursor }) => cursor > after)
      .sort((a, b) => (a.cursor < b.cursor ? -1 : 1))
      .map(({ item }) => item);
    return {
      ...toPage(items, limit, cursorOf),
      total: sumOf([...sums.values()].reduce(addTallies, EMPTY_TALLY)),
    };
  }

  /** Whole hours come from buckets. An hour that `from`, `to` or a local midnight cuts is read from the ledger. */
  private async *lines(tenant: string, query: SpendQuery): AsyncGenerator<Line> {
    const { groupBy, timeZone } = query;
    const from = Math.max(0, query.from ? startOf(query.from, timeZone) : 0);
    const to = query.to ? startOf(query.to, timeZone) : Infinity;
    const isWhole = (hour: number): boolean =>
      hour >= from &&
      hour + HOUR_MS <= to &&
      (groupBy !== 'day' || dayOf(hour, timeZone) === dayOf(hour + HOUR_MS - 1, timeZone));
    const cutHours = new Map<number, { first: number; through: number }>();
    for await (const bucket of this.projection.bucketsIn(tenant, from, to)) {
      if (isWhole(bucket.at)) {
        yield bucket;
        continue;
      }
      const { first, through } = cutHours.get(bucket.at) ?? bucket;
      cutHours.set(bucket.at, {
        first: Math.min(first, bucket.first),
        through: Math.max(through, bucket.through),
      });
    }
    for (const [hour, { first, through }] of cutHours) {
      for await (const decisions of this.ledger.history(tenant, first - 1)) {
        yield* chargesIn(decisions).filter(
          ({ at }) => hourOf(at) === hour && at >= from && at < to,
        );
        if (decisions.some(({ version }) => version >= through)) break;
      }
    }
  }
}
