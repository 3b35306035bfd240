import type { Incoming } from '@belay/bus';
import { type Order, readStored } from '@belay/durable';
import type { Span, SpanContent, SpanReport } from '@belay/messages';
import { digest, type Key, type Row, Store, type Table, timedDigest } from '@belay/store';
import { ATTRIBUTE } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Exporters } from '../exporters/exporters.ts';
import { KnownSpans } from './known-spans.ts';

const SPANS = { name: 'spans', format: 1 };
const ROWS_IN_A_READ = 1000;
const COMPARED_AT_ONCE = 16;

type OfRun = Pick<Order, 'tenant' | 'runId'>;
type Report = Required<Omit<SpanReport, 'records' | 'isRepeat'>> & OfRun;

/** What a row holds: a batch's spans, or a note about the run. */
interface Body {
  spans: Span[];
  contents?: SpanContent[];
  note?: unknown;
}

interface NoteName {
  runId: string;
  name: string;
}

/** Spans trail their events, so some come after their run was erased. */
const tombstoneOf = ({ tenant, runId }: OfRun): Key => ({ tenant, id: `${runId}/erased` });

const keyOfNote = (tenant: string, { runId, name }: NoteName): Key => ({
  tenant,
  id: `${runId}/${positionOf(`note ${name}`)}`,
});

const positionOf = (text: string): string => digest(text).slice(0, 24);

@Injectable()
export class Traces {
  private readonly table: Table<'run'>;
  /** Runs that were published again. A first copy may still be on its way. */
  private readonly repeated = new LRUCache<string, true>({ max: 50_000 });

  constructor(
    store: Store,
    private readonly exporters: Exporters = new Exporters(),
  ) {
    this.table = store.table(SPANS.name, ['run']);
  }

  /** One row for each run in the batch. A span that came twice is merged when it is read. */
  async collect(batch: Incoming<SpanReport>[]): Promise<void> {
    const byRun = new Map<string, Report>();
    for (const { tenant, body } of batch) {
      const { runId } = body;
      if (body.isRepeat) this.repeated.set(`${tenant}/${runId}`, true);
      const report = byRun.get(`${tenant}/${runId}`) ?? { tenant, runId, spans: [], contents: [] };
      for (const span of body.spans) report.spans.push(span);
      for (const content of body.contents ?? []) report.contents.push(content);
      byRun.set(`${tenant}/${runId}`, report);
    }
    const doubted = [...byRun].flatMap(([name, report]) => (this.repeated.has(name) ? report : []));
    while (doubted.length > 0)
      await Promise.all(doubted.splice(0, COMPARED_AT_ONCE).map((one) => this.dropKnown(one)));
    const reports = [...byRun.values()].filter(
      ({ spans, contents }) => spans.length + contents.length > 0,
    );
    const isKept = await this.put(
      reports.map(({ tenant, runId, spans, contents }) => ({
        tenant,
        runId,
        body: { spans, contents: contents.length > 0 ? contents : undefined },
      })),
    );
    this.exporters.export(reports.filter((_report, i) => isKept[i]));
  }

  async putNotes(tenant: string, notes: (NoteName & { note: unknown })[]): Promise<void> {
    await this.put(
      notes.map(({ runId, name, note }) => ({
        tenant,
        runId,
        name: `note ${name}`,
        body: { spans: [], note },
      })),
    );
  }

  async notes<Note>(tenant: string, names: NoteName[]): Promise<(Note | undefined)[]> {
    const rows = await this.table.get(names.map((name) => keyOfNote(tenant, name)));
    return rows.map((row) => row && (readStored<Body>(SPANS, row.body).note as Note));
  }

  removeNotes(tenant: string, names: NoteName[]): Promise<void> {
    return this.table.remove(names.map((name) => keyOfNote(tenant, name)));
  }

  async erase(orders: Order[]): Promise<void> {
    const body = JSON.stringify({ v: SPANS.format });
    const fenced = orders.filter(({ isFinal }) => !isFinal);
    await this.table.put(fenced.map((order) => ({ ...tombstoneOf(order), version: 1, body })));
    const found = orders.map(async ({ tenant, runId, isFinal }) => {
      const keys = isFinal ? [tombstoneOf({ tenant, runId })] : [];
      for await (const { id } of this.rowsOf({ tenant, runId })) keys.push({ tenant, id });
      return keys;
    });
    await this.table.remove((await Promise.all(found)).flat());
  }

  /** Of the run and its team. The first is the root. */
  async spansOf(tenant: string, runId: string): Promise<Span[]> {
    const byId = new Map<string, Span>();
    const contents = [] as SpanContent[];
    const team = new Set([runId]);
    for (const member of team) {
      for await (const row of this.rowsOf({ tenant, runId: member })) {
        const body = readStored<Body>(SPANS, row.body);
        for (const content of body.contents ?? []) contents.push(content);
        for (const span of body.spans) {
          if (supersedes(span, byId.get(span.spanId))) byId.set(span.spanId, span);
          const child = span.attributes[ATTRIBUTE.child];
          if (child) team.add(String(child));
        }
      }
    }
    for (const { spanId, attributes } of contents)
      Object.assign(byId.get(spanId)?.attributes ?? {}, attributes);
    const rankOf = (span: Span): number =>
      byId.has(span.parentSpanId ?? '') || !span.attributes[ATTRIBUTE.agent] ? 1 : 0;
    return [...byId.values()].sort(
      (a, b) =>
        rankOf(a) - rankOf(b) || a.start - b.start || (a.end ?? Infinity) - (b.end ?? Infinity),
    );
  }

  private async dropKnown(report: Report): Promise<void> {
    const known = new KnownSpans();
    for await (const row of this.rowsOf(report)) known.add(readStored<Body>(SPANS, row.body));
    Object.assign(report, known.add(report));
  }

  /** Each is true if it is new, and its run has not been erased. */
  private async put(given: (OfRun & { name?: string; body: Body })[]): Promise<boolean[]> {
    const rows = given.map(({ tenant, runId, name, body: content }) => {
      const body = JSON.stringify({ v: SPANS.format, ...content });
      const position = name ? positionOf(name) : timedDigest(latestOf(content.spans), runId + body);
      const id = name ? `${runId}/${position}` : position;
      return { tenant, id, version: 1, body, listing: { position, keys: { run: runId } } };
    });
    const isNew = await this.table.put(rows);
    const isErased = await this.table.get(given.map(tombstoneOf));
    await this.table.remove(rows.filter((_row, i) => isErased[i]));
    return isNew.map((one, i) => one && !isErased[i]);
  }

  private async *rowsOf({ tenant, runId }: OfRun): AsyncGenerator<Row> {
    const query = { tenant, index: 'run' as const, anyOf: [runId], limit: ROWS_IN_A_READ };
    for (let after: string | undefined = ''; after !== undefined;) {
      const rows = await this.table.find({ ...query, after });
      yield* rows;
      after = rows[ROWS_IN_A_READ - 1]?.position;
    }
  }
}

/** An ended span beats an open one, and the first telling beats a repeat. */
function supersedes(span: Span, known: Span | undefined): boolean {
  return !known || (span.end !== null && (known.end === null || span.start < known.start));
}

const latestOf = (spans: Span[]): number =>
  spans.reduce((latest, { start, end }) => Math.max(latest, end ?? start), 0);
