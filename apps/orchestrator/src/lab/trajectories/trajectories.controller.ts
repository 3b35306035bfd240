import { CallerOf, seesAgent } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import { BelayError, type Caller, ROUTES, type Span } from '@belay/messages';
import { ATTRIBUTE, toAtif } from '@belay/telemetry';
import { Controller, Param } from '@nestjs/common';
import { isErased, type RunState } from '../../core/machine/state.ts';
import { happeningsOf } from '../../core/runs/happenings.ts';
import { Runs } from '../../core/runs/runs.ts';
import { RetoldSpans } from './retold-spans.ts';

/** A run's events do not show them, so they take the right to read the agent, unless its spans have them. */
function seesInstructions(caller: Caller, { head }: RunState): boolean {
  const roles = ROUTES['GET /v1/agents/:name']?.roles ?? [];
  const readsAgents = caller.roles.some((role) => roles.includes(role));
  return head.capturesContent ?? (readsAgents && seesAgent(caller, head.agent));
}

/** Stored spans hold no content by default. The journal always does. */
@Controller()
export class TrajectoriesController {
  constructor(private readonly runs: Runs) {}

  @Serves('GET /v1/runs/:id/trajectory')
  async get(@CallerOf() caller: Caller, @Param('id', idOf('run')) id: string): Promise<object> {
    await this.runs.get(caller, id);
    const trajectory = toAtif(await this.spansOf(caller, id, new Set()), id);
    if (trajectory) return trajectory;
    throw new BelayError('not_found', `The run "${id}" was erased.`);
  }

  /** Of a run and its team. */
  private async spansOf(caller: Caller, id: string, seen: Set<string>): Promise<Span[]> {
    seen.add(id);
    const retold = new RetoldSpans();
    for await (const happening of happeningsOf(this.runs.journal, { tenant: caller.tenant, id }))
      retold.add(happening);
    const [{ run }, spans] = [retold, retold.all()];
    const [own] = spans;
    if (!run || !own || isErased(run)) return [];
    if (!seesInstructions(caller, run) || !own.attributes[ATTRIBUTE.instructions])
      own.attributes[ATTRIBUTE.instructions] = '[]';
    const teams: Span[][] = [];
    for (const { spanId, attributes } of spans) {
      const child = attributes[ATTRIBUTE.child]?.toString();
      if (!child || seen.has(child)) continue;
      const [first, ...rest] = await this.spansOf(caller, child, seen);
      if (first) teams.push([{ ...first, parentSpanId: spanId }, ...rest]);
    }
    return [spans, ...teams].flat();
  }
}
