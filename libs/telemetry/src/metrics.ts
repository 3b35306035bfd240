/** Every metric beside Node's own: its help and its labels. Dashboards and alerts depend on these names. */
export const COUNTERS = {
  belay_messages_total: ['Messages handled.', ['topic']],
  belay_dead_letters_total: ['Messages put aside.', ['topic']],
  belay_http_requests_total: ['Requests answered.', ['route', 'status']],
  belay_runs_ended_total: ['Runs that have ended.', ['tenant', 'status', 'code']],
  belay_model_attempts_total: ['Attempts at a model.', ['model', 'result']],
  belay_spend_usd_total: ['What models have cost, in dollars.', ['tenant', 'model']],
} as const;

export const GAUGES = {
  belay_consumer_lag: ['Messages that wait for their service.', ['topic']],
  belay_runs_running: ['Runs that have not ended and wait for no person.', ['tenant']],
  belay_model_calls_in_flight: ['Model calls that this process has open or in line.', []],
  belay_breaker_open: ['1 while a model is skipped.', ['model']],
  belay_pending_approvals: ['Approvals that wait for a person.', ['tenant']],
  belay_parked_records: ['Stored records that cannot be read or decided.', ['kind']],
  belay_deferred_messages: [
    'Messages that wait in the store, off their topic.',
    ['tenant', 'topic', 'lane'],
  ],
  belay_unclaimed_calls: ['Tool calls that wait for a worker.', ['tenant', 'tool']],
} as const;

export type Counter = keyof typeof COUNTERS;
export type Gauge = keyof typeof GAUGES;

type Labels<Name extends Counter | Gauge> = Record<
  (typeof COUNTERS & typeof GAUGES)[Name][1][number],
  string
>;

export type Reading<Name extends Gauge> = [labels: Labels<Name>, value: number];

export interface Metrics {
  count<Name extends Counter>(name: Name, labels: Labels<Name>, by?: number): void;
  /** `read` is called for each scrape. */
  gauge<Name extends Gauge>(name: Name, read: () => Promise<Reading<Name>[]>): void;
}

export const NO_METRICS: Metrics = { count: () => undefined, gauge: () => undefined };

export interface ServedMetrics extends Metrics {
  url: string;
  close(): Promise<void>;
}

/** On a port of its own, since it names every tenant and takes no key. */
export async function serveMetrics(host: string, port: number): Promise<ServedMetrics> {
  const { Prometheus } = await import('./prometheus.ts');
  return new Prometheus().listen(host, port);
}
