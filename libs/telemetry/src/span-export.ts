import type { Span } from '@belay/messages';

/** Passes finished spans on to another tracing system, and never makes its caller wait. */
export abstract class SpanExport {
  abstract export(spans: Span[]): void;
  abstract close(): Promise<void>;

  /** Loads OpenTelemetry's SDK only when there is somewhere to export to. */
  static async fromEnvironment(): Promise<SpanExport> {
    const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT } = process.env;
    if (!OTEL_EXPORTER_OTLP_ENDPOINT && !OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) {
      return { export: () => undefined, close: async () => undefined };
    }
    const { startOtlpExport } = await import('./otlp.ts');
    return startOtlpExport();
  }
}
