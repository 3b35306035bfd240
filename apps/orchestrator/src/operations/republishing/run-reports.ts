import { type Outgoing, spansTo } from '@belay/bus';
import { ATTRIBUTE, placeSpan, spanAt } from '@belay/telemetry';
import type { RunEvent } from '../../core/machine/events.ts';
import { listingOf, merge, project } from '../../core/machine/feed/feed.ts';
import { traceparentIn } from '../../core/machine/model/turns.ts';
import { owed } from '../../core/machine/owed.ts';
import { isErased, type RunState } from '../../core/machine/state.ts';
import type { RunHappening } from '../../core/runs/happenings.ts';

/** In characters. A long run's feed goes in several messages. */
const FEED_SIZE = 200_000;

export const sizeOf = ({ body }: Outgoing): number => JSON.stringify(body).length;

function verdictIn(event: RunEvent): string | undefined {
  if (event.type === 'opinion.read') return event.error === undefined ? 'passed' : 'failed';
  if (event.type === 'contract.passed') return event.isPlain ? undefined : 'passed';
  if (event.type === 'contract.delegated') return 'delegated';
  return event.type === 'contract.failed' ? 'failed' : undefined;
}

/** In place of contract-validator's span, with the run's times for its own. */
function checkSpanOf({ event, before: run, now: end }: RunHappening): Outgoing[] {
  const outcome = verdictIn(event);
  if (!outcome || !run || run.ending) return [];
  const { step, tenant, id: runId } = run;
  if (step.at !== 'contract' && step.at !== 'opinion') return [];
  const stage = step.at === 'contract' ? step.progress.stage : 'output';
  const code = stage === 'input' ? 'input_rejected' : 'contract_violated';
  const span = spanAt(placeSpan(traceparentIn(run), step.id), 'contract-validator', {
    name: `check_${stage}`,
    start: Math.min(run.lastHeardAt, end),
    end,
    attributes: {
      [ATTRIBUTE.outcome]: outcome,
      [ATTRIBUTE.error]: outcome === 'failed' ? code : undefined,
    },
  });
  const message = spansTo({ tenant, runId }, [span]);
  const body = { runId, spans: [span], contents: [], records: [] };
  return [{ ...message, topic: 'traces', body, viaStore: false }];
}

const asRepeat = (feed: Outgoing[]): Outgoing[] =>
  merge(feed).map(
    (message) => ({ ...message, body: { ...message.body, isRepeat: true } }) as Outgoing,
  );

/** What a run has published from `since` on: its spans and audit records, its listing and its result. */
export async function* reportsOf(
  happenings: AsyncIterable<RunHappening>,
  since: number,
): AsyncGenerator<Outgoing> {
  let run: RunState | undefined;
  let size = 0;
  const feed: Outgoing[] = [];
  for await (const happening of happenings) {
    run = happening.after;
    if (happening.now < since) continue;
    for (const message of [...checkSpanOf(happening), ...project(happening)]) {
      if (message.topic !== 'traces') continue;
      feed.push(message);
      size += sizeOf(message);
    }
    if (size < FEED_SIZE) continue;
    size = 0;
    yield* asRepeat(feed.splice(0));
  }
  if (!run || isErased(run)) return;
  yield* asRepeat(feed);
  yield listingOf(run);
  if (run.ending && run.endedAt >= since)
    yield* owed(run).filter(({ topic }) => topic === 'results');
}
