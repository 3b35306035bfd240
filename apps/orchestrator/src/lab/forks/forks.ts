import {
  BelayError,
  canonicalJson,
  type Effect,
  type ForkRequest,
  suggest,
  validationFailed,
} from '@belay/messages';
import { errorsAt, matchesGlob } from '@belay/rules';
import { digest, type Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { Agents, type Requester } from '../../agents/agents.ts';
import { declaredBy } from '../../agents/variables.ts';
import type { RunStarted } from '../../core/machine/events.ts';
import { started } from '../../core/machine/evolve.ts';
import type { RunState } from '../../core/machine/state.ts';
import { MAX_HANDED_ON } from '../../core/machine/tools/effects.ts';
import { judgeCalls } from '../../core/runs/gate.ts';
import { namingTheId } from '../../core/runs/naming-the-id.ts';
import { Runs, type Started } from '../../core/runs/runs.ts';
import { OF_AN_OUTSIDE_AGENT } from '../outside-runs.ts';
import { changedAgent } from '../trials/changed-agents.ts';
import { Families, familyOf, type Kin } from './families.ts';
import { keptFor, pointOf } from './fork-point.ts';
import { effectsOf, type Journal, possibleEffectOf } from './recorded-effects.ts';

const conflict = (message: string): BelayError => new BelayError('conflict', message);

function checkPoint(events: Journal, kept: number, first: RunStarted, request: ForkRequest): void {
  const before = events[0].definition;
  const after = first.definition;
  const shapeOf = ({ strategy, steps, onFailure }: typeof before): string =>
    canonicalJson({ strategy, steps, onFailure });
  const isMidway = kept > 1 || events[0].inherited !== undefined;
  const errors = [
    ...errorsAt('seq', request.seq > events.length && `The run has ${events.length} events.`),
    ...errorsAt(
      'seq',
      isMidway &&
        shapeOf(before) !== shapeOf(after) &&
        'Another strategy, or other steps, cannot take over midway. Fork a run from its start.',
    ),
    ...errorsAt(
      'seq',
      isMidway &&
        canonicalJson(before.pii) !== canonicalJson(after.pii) &&
        'The history was masked under another pii. Fork a run from its start.',
    ),
    ...errorsAt(
      'seq',
      isMidway &&
        (before.body ?? after.body) &&
        'An async workflow is forked from its start. Remove this, and fork its first run.',
    ),
    ...errorsAt(
      'input',
      before.steps &&
        request.input !== undefined &&
        request.seq > 1 &&
        'A workflow takes its input at the start. Remove this, or seq.',
    ),
  ];
  if (errors.length > 0) throw validationFailed(errors);
}

/** What a fork must not do again. */
function effectsToKeep(own: Effect[], kin: Kin, { repeatEffects }: ForkRequest): Effect[] {
  const known = [...own, ...kin.effects];
  const tools = [...new Set(known.map(({ tool }) => tool))];
  const errors = repeatEffects.flatMap((pattern, i) =>
    errorsAt(
      `repeatEffects[${i}]`,
      !pattern.includes('*') &&
        !tools.includes(pattern) &&
        `No recorded call is of this tool. ${suggest(pattern, tools)}`,
    ),
  );
  if (errors.length > 0) throw validationFailed(errors);
  return [
    ...known.filter(({ tool }) => !repeatEffects.some((pattern) => matchesGlob(pattern, tool))),
    ...kin.open.slice(0, 1).map(possibleEffectOf),
  ].map((effect) => ({ ...effect, isOfFork: true }));
}

/** A fork is a new run that takes over another's conversation, and makes none of its calls again. */
@Injectable()
export class Forks {
  constructor(
    private readonly runs: Runs,
    private readonly agents: Agents,
    private readonly families: Families,
  ) {}

  async start(
    requester: Requester,
    sourceId: string,
    request: ForkRequest,
    traceparent?: string,
  ): Promise<Started> {
    const source = await this.runs.get(requester, sourceId);
    if (source.client) throw conflict(OF_AN_OUTSIDE_AGENT);
    if (source.head.parent)
      throw conflict("This run is a child, under its parent's rules. Fork the first of its team.");
    const events = await this.journalOf(source);

    const key = { tenant: requester.tenant, id: request.id ?? this.runs.newId() };
    const hasInput = request.input !== undefined;
    const kept = keptFor(events, Math.min(request.seq, events.length), hasInput);
    const pinned = await this.pin(requester, key, events[0], request, traceparent);
    checkPoint(events, kept, pinned, request);
    const own = effectsOf(source, events);
    const effects = await this.families.join(
      source,
      { id: key.id, forks: sourceId },
      async (kin) => {
        const all = effectsToKeep(own, kin, request);
        if (all.length > MAX_HANDED_ON && pinned.definition.tools.some((t) => t.kind === 'agent'))
          throw conflict(`A child can be told of ${MAX_HANDED_ON} calls, and this run made more.`);
        return all;
      },
    );

    const { head: earlier } = source;
    const threadId = earlier.thread?.id ?? earlier.fork?.threadId;
    const first: RunStarted = {
      ...pinned,
      head: {
        ...pinned.head,
        digest: digest(canonicalJson({ ...request, id: key.id, sourceId })),
        salt: earlier.salt || pinned.head.salt,
        starters: [...new Set([...earlier.starters, requester.actor.name])],
        trial: earlier.trial,
        // So that a worker with changed tools can ask for its calls alone.
        held: { agents: {}, draft: key.id },
        family: familyOf(source),
        fork: { runId: sourceId, seq: kept + 1, threadId },
      },
    };
    const { inherited, state, answer } = pointOf(key, events, kept, first, hasInput);
    const teamEffects = { settled: effects, open: [], handedDown: effects.length };
    const carried = inherited.carried && {
      ...inherited.carried,
      effects: [],
      settledEffects: 0,
      teamEffects,
    };
    const start = { ...first, state, inherited: { ...inherited, carried } };
    const run = started(start, { ...key, now: 0 });
    const gateContext = await this.runs.gateContextOf(key.tenant);
    return this.runs
      .begin(key, start, answer && (await judgeCalls(run, answer, gateContext)))
      .catch(namingTheId(key.id));
  }

  private async pin(
    requester: Requester,
    key: Key,
    { head, definition, context, state, ...earlier }: RunStarted,
    request: ForkRequest,
    traceparent?: string,
  ): Promise<RunStarted> {
    const { agent, user, budget, maxTurns, labels } = head;
    const isOwnVersion = !request.definition && !request.agentVersion;
    const version = await changedAgent(this.agents, requester, agent, {
      ...request,
      ...(isOwnVersion && { agentVersion: head.agentVersion ?? undefined }),
      ...(isOwnVersion && earlier.draft && { definition: earlier.draft }),
    });
    const asked = {
      agent,
      user,
      budget,
      maxTurns,
      context,
      state,
      input: request.input ?? null,
      labels: { ...labels, ...request.labels },
      variables: declaredBy(version.definition, definition.variables) as Record<string, string>,
    };
    const origin = { traceparent, by: requester.actor };
    const first = await this.runs.firstEvents.ofVersion(key, asked, version, origin);
    if (first.type === 'run.refused')
      throw first.errors ? validationFailed(first.errors) : conflict(first.error.message);
    return request.input === undefined
      ? { ...first, input: earlier.input, files: earlier.files }
      : first;
  }

  private async journalOf({ tenant, id, ending }: RunState): Promise<Journal> {
    if (!ending)
      throw conflict(`The run "${id}" may still make calls. Cancel it, or wait for its end.`);
    const journal = await this.families.journalOf({ tenant, id });
    if (journal) return journal;
    throw conflict(`The run "${id}" never started, or was erased.`);
  }
}
