import { isJsonObject, jsonOrUndefined, type Span } from '@belay/messages';
import { ATTRIBUTE } from './spans.ts';

// The Agent Trajectory Interchange Format, which training and evaluation tools read.

const NO_CONTENT = 'Messages, arguments and results are empty, since traces.content is off.';

interface Step {
  source: 'system' | 'user' | 'agent';
  timestamp: string;
  message: string;
  model_name?: string;
  llm_call_count?: number;
  metrics?: Record<string, number | undefined>;
  tool_calls?: object[];
  observation?: { results: object[] };
}

interface Part {
  type: string;
  content?: string;
}

type Children = Map<string | null, Span[]>;

const parsed = (attribute: unknown): unknown => jsonOrUndefined(String(attribute));

const textOf = (parts: Part[] = []): string => parts.map(({ content = '' }) => content).join('');

function said({ attributes }: Span, name: string, role: string): string[] {
  const messages = (parsed(attributes[name]) ?? []) as { role: string; parts: Part[] }[];
  return messages.filter((message) => message.role === role).map(({ parts }) => textOf(parts));
}

const stepAt = (time: number, source: Step['source'], message: string): Step => ({
  timestamp: new Date(time).toISOString(),
  source,
  message,
});

const numberIn = ({ attributes }: Span, name: string): number | undefined =>
  attributes[name] === undefined ? undefined : Number(attributes[name]);

const answerOf = (span: Span): Step => ({
  ...stepAt(span.start, 'agent', said(span, ATTRIBUTE.outputMessages, 'assistant').join('')),
  model_name: String(span.attributes[ATTRIBUTE.model]),
  llm_call_count: 1,
  metrics: {
    prompt_tokens: numberIn(span, ATTRIBUTE.inputTokens),
    completion_tokens: numberIn(span, ATTRIBUTE.outputTokens),
    cached_tokens: numberIn(span, ATTRIBUTE.cachedInputTokens),
    cost_usd: numberIn(span, ATTRIBUTE.costUsd),
  },
});

function addCall(step: Step, { attributes }: Span, childId?: unknown): void {
  const { [ATTRIBUTE.toolCall]: id, [ATTRIBUTE.toolArguments]: text } = attributes;
  const args = parsed(text);
  (step.tool_calls ??= []).push({
    tool_call_id: id,
    function_name: attributes[ATTRIBUTE.tool] ?? 'wait',
    arguments: isJsonObject(args) ? args : {},
    extra: isJsonObject(args) || text === undefined ? undefined : { arguments: text },
  });
  (step.observation ??= { results: [] }).results.push({
    source_call_id: id,
    content: attributes[ATTRIBUTE.toolResult],
    subagent_trajectory_ref: childId && [{ trajectory_id: childId }],
    extra: { outcome: attributes[ATTRIBUTE.outcome] ?? 'open' },
  });
}

const isAnswer = ({ attributes }: Span): boolean =>
  attributes[ATTRIBUTE.operation] === 'chat' && !attributes[ATTRIBUTE.error];

const isCall = ({ attributes, service }: Span): boolean =>
  attributes[ATTRIBUTE.toolCall] !== undefined && service !== 'approval-service';

function trajectoryOf(run: Span, children: Children): object {
  const below = ({ spanId }: Span): Span[] => children.get(spanId) ?? [];
  const { attributes } = run;
  const instructions = textOf(parsed(attributes[ATTRIBUTE.instructions]) as Part[] | undefined);
  const [input = ''] = said(run, ATTRIBUTE.inputMessages, 'user');
  const steps = [
    ...(instructions ? [stepAt(run.start, 'system', instructions)] : []),
    stepAt(run.start, 'user', input),
  ];
  const team: Span[] = [];
  for (const part of below(run)) {
    // Outside a turn it is a strategy or a workflow that calls, and no model.
    let step: Step | undefined;
    const spans = part.attributes[ATTRIBUTE.turn] ? below(part) : [part];
    for (const span of spans.filter(isAnswer)) {
      const added = said(span, ATTRIBUTE.inputMessages, 'user').filter((text) => text !== input);
      steps.push(...added.map((text) => stepAt(span.start, 'user', text)), (step = answerOf(span)));
    }
    for (const span of spans.filter(isCall)) {
      if (!step) steps.push((step = { ...stepAt(span.start, 'agent', ''), llm_call_count: 0 }));
      const child = below(span).findLast((one) => one.attributes[ATTRIBUTE.agent]);
      if (child) team.push(child);
      addCall(step, span, child?.attributes[ATTRIBUTE.run]);
    }
  }
  const sumOf = (name: string): number =>
    steps.reduce((sum, { metrics }) => sum + (metrics?.[name] ?? 0), 0);
  return {
    schema_version: 'ATIF-v1.7',
    session_id: run.traceId,
    trajectory_id: attributes[ATTRIBUTE.run],
    agent: {
      name: attributes[ATTRIBUTE.agent],
      version: attributes[ATTRIBUTE.agentVersion] ?? 'draft',
    },
    steps: steps.map((step, i) => ({ step_id: i + 1, ...step })),
    notes: attributes[ATTRIBUTE.instructions] ? undefined : NO_CONTENT,
    final_metrics: {
      total_prompt_tokens: sumOf('prompt_tokens'),
      total_completion_tokens: sumOf('completion_tokens'),
      total_cost_usd: numberIn(run, ATTRIBUTE.runCostUsd),
      total_steps: steps.length,
    },
    extra: { outcome: attributes[ATTRIBUTE.outcome] ?? 'open', error: attributes[ATTRIBUTE.error] },
    subagent_trajectories:
      team.length > 0 ? team.map((child) => trajectoryOf(child, children)) : undefined,
  };
}

/** Undefined until the run's own span has come. */
export function toAtif(spans: Span[], runId: string): object | undefined {
  const children: Children = new Map();
  const turnOf = ({ attributes }: Span): number => Number(attributes[ATTRIBUTE.turn] ?? 0);
  for (const span of spans.toSorted((a, b) => a.start - b.start || turnOf(a) - turnOf(b)))
    if (!children.get(span.parentSpanId)?.push(span)) children.set(span.parentSpanId, [span]);
  const run = spans.find(
    ({ attributes }) => attributes[ATTRIBUTE.run] === runId && attributes[ATTRIBUTE.agent],
  );
  return run && trajectoryOf(run, children);
}
