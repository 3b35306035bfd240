import { addTallies, EMPTY_TALLY, type Page, type Spend, type SpendQuery } from '@belay/messages';
import { type Tally, toPage, toUsage } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Ledger } from '../holds/ledger.ts';
import { chargesIn, HOUR_MS, hourOf, type Line } from './buckets.ts';
import { SpendProjection } from './spend-projection.ts';

function keyOf(line: Line, groupBy: SpendQuery['groupBy']): string | null {
  return groupBy === 'day' ? new Date(line.at).toISOString().slice(0, 10) : line[groupBy];
}

/** Sorts as the keys do, and is safe in a URL whatever a user is called. */
const cursorOf = ({ key }: Spend): string => `k${Buffer.from(key ?? '').toString('hex')}`;

@Injectable()
export class SpendReport {
  constructor(
    private readonly ledger: Ledger,
    private readonly projection: SpendProjection,
  ) {}

  async report(
    tenant: string,
    { groupBy, after = '', limit, ...span }: SpendQuery,
  ): Promise<Page<Spend>> {
    await this.projection.catchUp(tenant);
    const from = Math.max(0, span.from ? Date.parse(span.from) : 0);
    const sums = new Map<string | null, Tally>();
    for await (const line of this.lines(tenant, from, span.to ? Date.parse(span.to) : Infinity)) {
      const key = keyOf(line, groupBy);
      sums.set(key, addTallies(sums.get(key) ?? EMPTY_TALLY, line.tally));
    }
    const items = [...sums]
      .map(([key, tally]) => ({ key, ...toUsage(tally) }))
      .map((item) => ({ item, cursor: cursorOf(item) }))
      .filter(({ cursor }) => cursor > after)
      .sort((a, b) => (a.cursor < b.cursor ? -1 : 1))
      .map(({ item }) => item);
    return toPage(items, limit, cursorOf);
  }

  /** Whole hours come from buckets. An hour that `from` or `to` cuts is read from the ledger. */
  private async *lines(tenant: string, from: number, to: number): AsyncGenerator<Line> {
    const cutHours = new Map<number, { first: number; through: number }>();
    for await (const bucket of this.projection.bucketsIn(tenant, from, to)) {
      if (bucket.at >= from && bucket.at + HOUR_MS <= to) {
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
