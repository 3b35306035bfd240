export { createLog, Log } from './log.ts';
export { SpanExport } from './span-export.ts';
export * from './spans.ts';
