import { z } from 'zod';
import { AuditRecord } from '../api/audit.ts';
import { Id } from '../names.ts';

const Timestamp = z.number().min(0).max(8.64e15);

export const Span = z.object({
  traceId: z.string().regex(/^[0-9a-f]{32}$/),
  spanId: z.string().regex(/^[0-9a-f]{16}$/),
  parentSpanId: z.string().nullable(),
  name: z.string(),
  service: z.string(),
  start: Timestamp,
  /** Null while it is open. The same span is sent again once it has ended. */
  end: Timestamp.nullable(),
  attributes: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).optional()),
});
export type Span = z.infer<typeof Span>;

/** More attributes for a span, which another service may have sent. */
export const SpanContent = Span.pick({ spanId: true, attributes: true });
export type SpanContent = z.infer<typeof SpanContent>;

export const SpanReport = z.object({
  runId: Id,
  spans: z.array(Span),
  contents: z.array(SpanContent).optional(),
  /** A run's feed also has its audit records. */
  records: z.array(AuditRecord).optional(),
  /** It is published again from the journal, so any part of it may be stored already. */
  isRepeat: z.boolean().optional(),
});
export type SpanReport = z.infer<typeof SpanReport>;
