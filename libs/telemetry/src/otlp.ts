import type { Span } from '@belay/messages';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, TraceFlags } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import {
  defaultResource,
  detectResources,
  envDetector,
  type Resource,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BatchSpanProcessor, type ReadableSpan, TracerProvider } from '@opentelemetry/sdk-trace';
import type { OtlpTarget, SpanExport } from './span-export.ts';
import { ATTRIBUTE } from './spans.ts';

/** One process exports for all services, so each span takes its resource from its tracer's name. */
class ServiceSpanProcessor extends BatchSpanProcessor {
  private readonly resources = new Map<string, Resource>();

  override onEnd(span: ReadableSpan): void {
    const service = span.instrumentationScope.name;
    const resource =
      this.resources.get(service) ??
      span.resource.merge(resourceFromAttributes({ 'service.name': service }));
    this.resources.set(service, resource);
    super.onEnd(Object.create(span, { resource: { value: resource } }) as ReadableSpan);
  }
}

const SECRET_VARIABLE = /^OTEL_EXPORTER_OTLP_(TRACES_)?(HEADERS|CLIENT_KEY|CLIENT_CERTIFICATE)$/;

/** The environment's credentials belong to its own endpoint. The exporter has no option to leave them out, and reads them once. */
function exporterFor({ url, headers }: OtlpTarget): OTLPTraceExporter {
  const hidden = Object.entries(process.env).filter(([name]) => url && SECRET_VARIABLE.test(name));
  for (const [name] of hidden) Reflect.deleteProperty(process.env, name);
  try {
    return new OTLPTraceExporter({ url, headers });
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}

/** Replays stored spans through the SDK, with the ids and times that they already have. */
export function startOtlpExport(target: OtlpTarget): SpanExport {
  let ids = { traceId: '', spanId: '' };
  // It is not made the global one, which is the user's when Belay runs inside a program.
  const sdk = new TracerProvider({
    resource: defaultResource().merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
    spanProcessors: [
      new ServiceSpanProcessor({
        exporter: exporterFor(target),
        maxQueueSize: 20_000,
        scheduledDelayMillis: 1000,
      }),
    ],
  });

  function replay(span: Span, end: number): void {
    ids = span;
    const { traceId, parentSpanId: spanId, attributes } = span;
    const parent = spanId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    const kind = attributes[ATTRIBUTE.model] ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const options = {
      kind,
      attributes: { ...attributes, ...target.more?.(span) },
      startTime: new Date(span.start),
    };
    const live = sdk.getTracer(span.service).startSpan(span.name, options, parent);
    if (attributes[ATTRIBUTE.error]) live.setStatus({ code: SpanStatusCode.ERROR });
    live.end(new Date(end));
  }

  return {
    export(spans) {
      for (const span of spans) if (span.end !== null) replay(span, span.end);
    },
    // A backend that is down loses the last spans, and must not fail the shutdown.
    close: () => sdk.shutdown().catch(() => undefined),
  };
}
