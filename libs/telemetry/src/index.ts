export { toAtif } from './atif.ts';
export { createLog, Log } from './log.ts';
export { SpanExport } from './span-export.ts';
export * from './spans.ts';
export { COUNTERS, GAUGES, type Metrics, NO_METRICS, serveMetrics } from './metrics.ts';
