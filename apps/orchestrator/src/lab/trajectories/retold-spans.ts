import { type Span, toUsd } from '@belay/messages';
import { ATTRIBUTE, placeSpan, seedOfAttempt, spanAt } from '@belay/telemetry';
import type { RunEvent } from '../../core/machine/events.ts';
import { contentsOf } from '../../core/machine/feed/span-contents.ts';
import { callSpan, ownSpanOf, seedOf, turnSpans } from '../../core/machine/feed/spans.ts';
import { traceparentIn } from '../../core/machine/model/turns.ts';
import { type ActiveRun, callsOf, type RunState } from '../../core/machine/state.ts';
import type { RunHappening } from '../../core/runs/happenings.ts';

function answerSpans({ event, before, now }: RunHappening): Span[] {
  if (!before || (event.type !== 'model.answered' && event.type !== 'model.consulted')) return [];
  const { id, attempts, charge } = event;
  const model = attempts.at(-1)?.model;
  const place = placeSpan(traceparentIn(before), seedOfAttempt(id, attempts.length - 1));
  const attributes = {
    [ATTRIBUTE.operation]: 'chat',
    [ATTRIBUTE.model]: model,
    [ATTRIBUTE.inputTokens]: charge?.inputTokens,
    [ATTRIBUTE.outputTokens]: charge?.outputTokens,
    [ATTRIBUTE.cachedInputTokens]: charge?.cachedInputTokens || undefined,
    [ATTRIBUTE.costUsd]:
      charge && (charge.priced || charge.nanos !== '0') ? toUsd(charge.nanos) : undefined,
  };
  return [spanAt(place, 'llm-router', { name: `chat ${model}`, start: now, end: now, attributes })];
}

function childOf(event: RunEvent): string | undefined {
  if (event.type === 'tool.finished') return event.child?.runId;
  return event.type === 'tool.noticed' && event.notice.kind === 'child'
    ? event.notice.runId
    : undefined;
}

const OF_A_CALL = ['tool.requested', 'tool.noticed', 'wait.began', 'tool.finished'];

/** The spans that a trajectory needs, with their content, made again from one run's journal. */
export class RetoldSpans {
  /** A call's is kept under the call's id, since it may be asked for twice. */
  private readonly spans = new Map<string, Span>();
  private readonly contents = new Map<string, Span['attributes']>();
  run: RunState | undefined;

  add(happening: RunHappening): void {
    const { event, before, after, now } = happening;
    this.run = after;
    for (const span of [...turnSpans(happening), ...answerSpans(happening)])
      this.spans.set(span.spanId, span);

    const finished = event.type === 'tool.finished' ? event : undefined;
    const run = (finished ? before : after) as ActiveRun;
    const call =
      OF_A_CALL.includes(event.type) && 'callId' in event
        ? callsOf(run).find(({ id }) => id === event.callId)
        : undefined;
    if (call) {
      const [span, known] = [callSpan(run, call, now, finished), this.spans.get(call.id)];
      span.attributes[ATTRIBUTE.child] = childOf(event) ?? known?.attributes[ATTRIBUTE.child];
      this.spans.set(call.id, { ...span, start: known?.start ?? span.start });
    }
    for (const { spanId, attributes } of contentsOf(
      happening,
      call && { call, seed: seedOf(run, call) },
    ))
      this.contents.set(spanId, { ...this.contents.get(spanId), ...attributes });
  }

  /** The run's own comes first. */
  all(): Span[] {
    const spans = this.run ? [ownSpanOf(this.run), ...this.spans.values()] : [];
    return spans.map((span) => ({
      ...span,
      attributes: { ...span.attributes, ...this.contents.get(span.spanId) },
    }));
  }
}
