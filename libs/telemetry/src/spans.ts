import { hash } from 'node:crypto';
import {
  type Charge,
  type ServiceName,
  type Span,
  type TimedAttempt,
  toUsd,
} from '@belay/messages';
import { parseTraceParent } from '@opentelemetry/core';

/** Names from OpenTelemetry's GenAI conventions, which are not stable yet, and our own. */
export const ATTRIBUTE = {
  sources: 'belay.sources',
  operation: 'gen_ai.operation.name',
  provider: 'gen_ai.provider.name',
  model: 'gen_ai.request.model',
  inputTokens: 'gen_ai.usage.input_tokens',
  outputTokens: 'gen_ai.usage.output_tokens',
  cachedInputTokens: 'gen_ai.usage.cache_read.input_tokens',
  cacheWriteTokens: 'gen_ai.usage.cache_creation.input_tokens',
  reasoningTokens: 'gen_ai.usage.reasoning.output_tokens',
  agent: 'gen_ai.agent.name',
  agentVersion: 'gen_ai.agent.version',
  tool: 'gen_ai.tool.name',
  toolCall: 'gen_ai.tool.call.id',
  conversation: 'gen_ai.conversation.id',
  instructions: 'gen_ai.system_instructions',
  inputMessages: 'gen_ai.input.messages',
  outputMessages: 'gen_ai.output.messages',
  toolArguments: 'gen_ai.tool.call.arguments',
  toolResult: 'gen_ai.tool.call.result',
  error: 'error.type',
  tenant: 'belay.tenant',
  turn: 'belay.turn',
  forkedFrom: 'belay.run.forked_from',
  run: 'belay.run.id',
  resumedFrom: 'belay.run.resumed_from',
  child: 'belay.run.child_id',
  runCostUsd: 'belay.run.cost_usd',
  outcome: 'belay.outcome',
  attempts: 'belay.attempts',
  costUsd: 'belay.cost_usd',
  estimated: 'belay.estimated',
  heldUsd: 'belay.held_usd',
} as const;

/** Where a span stands in its trace. */
export type SpanPlace = Pick<Span, 'traceId' | 'spanId' | 'parentSpanId'>;

const idFrom = (seed: string, length: number): string => hash('sha256', seed).slice(0, length);

export const spanIdOf = (seed: string): string => idFrom(seed, 16);

export const seedOfAttempt = (modelCallId: string, index: number): string =>
  `chat ${modelCallId} ${index}`;

/**
 * The same seed gives the same ids, so a span that is sent twice is stored once. Without a valid
 * `traceparent` the span starts a trace.
 */
export function placeSpan(traceparent: string | undefined, seed: string): SpanPlace {
  const parent = traceparent ? parseTraceParent(traceparent) : null;
  return {
    traceId: parent?.traceId ?? idFrom(`trace ${seed}`, 32),
    spanId: spanIdOf(seed),
    parentSpanId: parent?.spanId ?? null,
  };
}

export function traceparentOf({ traceId, spanId }: SpanPlace): string {
  return `00-${traceId}-${spanId}-01`;
}

export function spanAt(
  { traceId, spanId, parentSpanId }: SpanPlace,
  service: ServiceName,
  { name, start, end, attributes }: Pick<Span, 'name' | 'start' | 'end' | 'attributes'>,
): Span {
  return { traceId, spanId, parentSpanId, service, name, start, end, attributes };
}

/** One for each model that a call was sent to. The last has the charge. */
export function spansOfAttempts(
  operation: 'chat' | 'embeddings',
  traceparent: string | undefined,
  { id, attempts, charge }: { id: string; attempts: TimedAttempt[]; charge: Charge | null },
): Span[] {
  return attempts.flatMap(({ model, provider, requested, result, start, end }, i) => {
    if (result === 'skipped' || start === undefined || end === undefined) return [];
    const billed = i === attempts.length - 1 ? charge : null;
    return spanAt(placeSpan(traceparent, seedOfAttempt(id, i)), 'llm-router', {
      name: `${operation} ${model}`,
      start,
      end,
      attributes: {
        [ATTRIBUTE.operation]: operation,
        [ATTRIBUTE.provider]: provider,
        [ATTRIBUTE.model]: requested ?? model,
        [ATTRIBUTE.inputTokens]: billed?.inputTokens,
        [ATTRIBUTE.outputTokens]: billed?.outputTokens,
        [ATTRIBUTE.cachedInputTokens]: billed?.cachedInputTokens || undefined,
        [ATTRIBUTE.cacheWriteTokens]: billed?.cacheWriteTokens || undefined,
        [ATTRIBUTE.reasoningTokens]: billed?.reasoningTokens || undefined,
        [ATTRIBUTE.costUsd]:
          billed && (billed.priced || billed.nanos !== '0') ? toUsd(billed.nanos) : undefined,
        [ATTRIBUTE.estimated]: billed?.estimated,
        [ATTRIBUTE.error]: result === 'answered' ? undefined : result,
      },
    });
  });
}

/** What ties a line of the log to a run. */
export interface RunIds {
  runId: string;
  traceId: string | undefined;
}

export function idsOfRun({ runId, traceparent }: { runId: string; traceparent?: string }): RunIds {
  return { runId, traceId: traceparent && parseTraceParent(traceparent)?.traceId };
}
