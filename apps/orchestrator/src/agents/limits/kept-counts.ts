import type { Machine } from '@belay/durable';
import { type AgentDefinition, canonicalJson, validationFailed } from '@belay/messages';
import {
  type Agent,
  type AgentEvent,
  type AgentInput,
  agentMachine,
  newestOf,
} from '../agent-machine.ts';
import type { KeptCounts } from './counts.ts';
import { type Counted, followEdits } from './limit-edits.ts';

/** The limits of a version go on with these counts. One that keeps none has no such event. */
interface CountsKept {
  type: 'agent.counts_kept';
  version: number;
  kept: KeptCounts;
}

export type CountingEvent = AgentEvent | CountsKept;
/** `kin` are the live versions of the other agents that share its counts. */
export type CountingInput = AgentInput & { kin?: Counted[] };

export function countedIn({ versions, keptCounts }: Agent, numbers: number[]): Counted[] {
  return [...new Set(numbers)].flatMap((version) => {
    const { definition } = versions[version - 1] ?? {};
    return definition ? { definition, kept: keptCounts?.[version] } : [];
  });
}

function follow(agent: Agent | undefined, definition: AgentDefinition, kin: Counted[] = []) {
  if (!agent) return followEdits(definition, [], kin);
  const { versions, rollout } = agent;
  const current = [rollout.version, rollout.candidate?.version ?? 0, newestOf(agent)];
  const newestFirst = versions.map((_, i) => versions.length - i);
  return followEdits(definition, countedIn(agent, current), [
    ...kin,
    ...countedIn(agent, newestFirst),
  ]);
}

/** For a run. A definition that is no saved version is taken as an edit of the live one. */
export function keptCountsOf(
  agent: Agent,
  { version, definition }: { version: number | null; definition: AgentDefinition },
): KeptCounts | undefined {
  if (version !== null) return agent.keptCounts?.[version];
  const { kept } = follow(agent, definition);
  return Object.keys(kept).length > 0 ? kept : undefined;
}

/** Adds the counts of each version that these events save or roll out. Only a save can be refused. */
function withCounts(
  agent: Agent | undefined,
  events: AgentEvent[],
  kin?: Counted[],
): CountingEvent[] {
  const noted = (version: number, kept: KeptCounts): CountsKept[] =>
    canonicalJson(kept) === canonicalJson(agent?.keptCounts?.[version] ?? {})
      ? []
      : [{ type: 'agent.counts_kept', version, kept }];

  return events.flatMap((event): CountingEvent[] => {
    if (event.type === 'agent.saved') {
      const { kept, faults } = follow(agent, event.definition, kin);
      if (faults.length > 0) throw validationFailed(faults);
      return [event, ...noted((agent?.versions.length ?? 0) + 1, kept)];
    }
    if (event.type !== 'agent.rolled_out' || !agent) return [event];
    const { version, candidate } = event.rollout;
    const entering = [version, candidate?.version ?? 0].filter(
      (one) => one !== agent.rollout.version,
    );
    return [
      event,
      ...entering.flatMap((one) =>
        countedIn(agent, [one]).flatMap(({ definition }) =>
          noted(one, follow(agent, definition).kept),
        ),
      ),
    ];
  });
}

/** An agent's machine, which also follows the counts of its limits from version to version. */
export const countingMachine: Machine<Agent, CountingInput, CountingEvent> = {
  ...agentMachine,
  reached: undefined,
  decide(agent, input, at) {
    const events = agentMachine.decide(agent, input, at, undefined);
    return withCounts(agent, events, 'kin' in input ? input.kin : undefined);
  },
  evolve(agent, event, at) {
    if (event.type !== 'agent.counts_kept') return agentMachine.evolve(agent, event, at);
    return {
      ...(agent as Agent),
      keptCounts: { ...agent?.keptCounts, [event.version]: event.kept },
    };
  },
  project: ({ event, ...rest }) =>
    (event.type !== 'agent.counts_kept' && agentMachine.project?.({ ...rest, event })) || [],
};
