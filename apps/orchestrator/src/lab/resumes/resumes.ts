import { Durable } from '@belay/durable';
import {
  type AgentDefinition,
  BelayError,
  canonicalJson,
  type Resumed,
  type ResumeRequest,
  type Resumption,
  type RunError,
} from '@belay/messages';
import { digest } from '@belay/store';
import { placeSpan } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';
import { Agents, isAuthor, type Requester, savedAs } from '../../agents/agents.ts';
import { isHarmlessTwice } from '../../agents/tools/pinned.ts';
import { FailedRuns } from '../../core/lists/failed-runs.ts';
import type { RunEvent, RunStarted } from '../../core/machine/events.ts';
import type { RunState } from '../../core/machine/state.ts';
import { Runs, type Started } from '../../core/runs/runs.ts';
import { Families, familyOf, type Kin } from '../forks/families.ts';
import { OF_AN_OUTSIDE_AGENT } from '../outside-runs.ts';
import { inherit } from './inheritance.ts';
import { hasRunOnFailure } from './workflow-retries.ts';

/** Each holds a whole journal in memory. */
const RESUMED_AT_ONCE = 25;

const OTHER_RULES =
  "The agent's policy or limits have changed since this run, so only a developer may resume it. Start a new run.";

const MAY_BE_UNDONE =
  'Its onFailure may have undone earlier steps. Look at it, and resume it by its id.';

interface Terms {
  traceparent?: string;
  /** Nobody has looked at this run. */
  isOfMany?: boolean;
  /** Its batch may have a higher cap by now. */
  batch?: RunState['head']['batch'];
}

const rulesOf = (agent?: AgentDefinition): string =>
  canonicalJson([agent?.policy, agent?.limits, agent?.tools.flatMap((tool) => tool.oncePer ?? [])]);

/** It derives from the old run's id, so a run is resumed once however often it is asked. */
export function resumptionOf(runId: string): { id: string; seal: string } {
  const seal = digest(`resume ${runId}`);
  return { id: `run-${seal.slice(0, 32)}`, seal };
}

const notFailed = ({ ending }: RunState): string =>
  `Only a failed run can be resumed, and this one is ${ending?.status ?? 'still going'}.`;

function obstacleTo(first: RunEvent | undefined, { code, message }: RunError): string | undefined {
  if (first?.type !== 'run.started')
    return 'This run never started. Mend what its error names, and send its task again under a new id.';
  if (first.head.parent)
    return 'This run is a child, and its parent has been told of its end. Resume the first run of its team.';
  if (first.definition.outside) return OF_AN_OUTSIDE_AGENT;
  if (first.definition.steps && /^The step "[^"]*" failed with invalid_step:/.test(message))
    return 'An expression of this workflow has failed, and would again. Mend it, and start a new run.';
  if (code === 'critique_failed' || code === 'plan_failed')
    return 'Its strategy has used up its tries, so it would fail again. Start a new run.';
  return undefined;
}

/** A resumption takes up calls that have passed the gate, so it cannot learn of a fork's. */
function objectionOf({ open, effects }: Kin, { definition }: RunStarted): string | undefined {
  if (open[0])
    return `The run "${open[0]}" does the same work, and is still open. Cancel it, or wait for its end.`;
  const made = effects.find(
    ({ tool }) => !definition.tools.some((one) => one.name === tool && isHarmlessTwice(one)),
  );
  return (
    made &&
    `The run "${made.source.runId}" has since called ${made.tool}, which this would do again. Fork it instead.`
  );
}

@Injectable()
export class Resumes {
  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
    private readonly failed: FailedRuns,
    private readonly agents: Agents,
    private readonly families: Families,
  ) {}

  async one(
    requester: Requester,
    id: string,
    { traceparent, isOfMany, batch }: Terms = {},
  ): Promise<Started> {
    const key = { tenant: requester.tenant, id };
    const source = await this.runs.get(requester, id);
    const { ending, spent, head: earlier } = source;
    if (ending?.status !== 'failed') throw new BelayError('conflict', notFailed(source));
    const journal = await this.runs.journal.selfContained(key);
    const obstacle =
      obstacleTo(journal[0]?.events[0], ending.error) ??
      (isOfMany && hasRunOnFailure(journal) ? MAY_BE_UNDONE : undefined);
    if (obstacle) {
      await this.failed.strike(key);
      throw new BelayError('conflict', obstacle);
    }
    // The caps alone are taken from the live version, or raising one could not help the run.
    const agent = await this.agents.find(key.tenant, earlier.agent);
    const live = agent && savedAs(agent)?.definition;
    const { budget, thread } = live ?? {};
    const gateContext = await this.runs.gateContextOf(key.tenant);
    const heritage = await inherit(key, journal, {
      budget,
      thread,
      spent,
      gateContext,
    });
    if (!heritage) throw new BelayError('not_found', `The run "${id}" was erased.`);

    const { id: newId, seal } = resumptionOf(id);
    if (!(await this.runs.host.read({ tenant: key.tenant, id: newId })))
      await this.families.join(source, { id: newId }, async (kin) => {
        if (!isAuthor(requester) && rulesOf(heritage.first.definition) !== rulesOf(live))
          throw new BelayError('conflict', OTHER_RULES);
        const objection = objectionOf(kin, heritage.first);
        if (!objection) return;
        await this.failed.strike(key);
        throw new BelayError('conflict', objection);
      });
    const span = placeSpan(traceparent, this.durable.clock.token());
    const starters = [...new Set([...earlier.starters, requester.actor.name])];
    const head = {
      ...earlier,
      ...(batch && { batch }),
      digest: seal,
      span,
      starters,
      resumedFrom: key.id,
      family: familyOf(source),
    };
    const { state, events } = await this.runs.host.submit(
      { tenant: key.tenant, id: newId },
      {
        type: 'start',
        first: { ...heritage.first, head, by: requester.actor },
        verdicts: heritage.verdicts,
      },
    );
    await this.failed.strike(key);
    return { run: state as RunState, isNew: events.length > 0 };
  }

  /** It changes nothing. */
  async prospectOf(requester: Requester, runId: string): Promise<Resumption> {
    const { tenant } = requester;
    const run = await this.runs.get(requester, runId);
    if (run.ending?.status !== 'failed')
      return { runId, resumedAs: null, obstacle: notFailed(run) };
    const { id } = resumptionOf(runId);
    if (await this.runs.host.read({ tenant, id })) return { runId, resumedAs: id, obstacle: null };
    const [entry] = await this.runs.journal.history({ tenant, id: runId }, 0, 1);
    const first = entry?.events[0];
    const obstacle =
      obstacleTo(first, run.ending.error) ??
      objectionOf(await this.families.kinNow(run), first as RunStarted) ??
      null;
    return { runId, resumedAs: null, obstacle };
  }

  /** The cursor fixes `to`, so a run that fails again meanwhile is not resumed twice in one sweep. */
  async all(requester: Requester, { after, limit, ...filter }: ResumeRequest): Promise<Resumed> {
    const now = this.durable.clock.now() + 1;
    const to = Math.min(after ? Number(after) : now, filter.to ? Date.parse(filter.to) : Infinity);
    const found = await this.failed.find(requester, filter, to, limit + 1);
    const items: Resumed['items'] = [];
    for (const ids = found.slice(0, limit); ids.length > 0;) {
      const started = ids.splice(0, RESUMED_AT_ONCE).map((id) =>
        this.one(requester, id, { isOfMany: true }).then(
          ({ run }) => [{ id: run.id, resumedFrom: id }],
          (error: unknown) => {
            if (error instanceof BelayError && error.code === 'conflict') return [];
            throw error;
          },
        ),
      );
      items.push(...(await Promise.all(started)).flat());
    }
    return { items, next: found.length > limit ? String(to) : null };
  }
}
