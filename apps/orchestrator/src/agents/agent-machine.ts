import { auditOf } from '@belay/bus';
import type { Machine } from '@belay/durable';
import {
  type Actor,
  type AgentDefinition,
  BelayError,
  canonicalJson,
  type Rollout,
  validationFailed,
} from '@belay/messages';
import type { KeptCounts } from '../runs/counts.ts';

/** What a source may save again at its next start. An old and a new deployment may be one source. */
interface Habit {
  versions: number[];
  trial?: Rollout['candidate'];
}

export interface Agent {
  /** The first is at index 0. */
  versions: { definition: AgentDefinition; savedAt: number; by: Actor }[];
  /** By version, for those whose limits go on with the counts of others. */
  keptCounts?: Record<number, KeptCounts>;
  rollout: Rollout;
  /** Where a rollback goes that names no version. */
  fallback?: number;
  /** A secret that outlives the versions, for hashes of personal data. */
  salt: string;
  /** By source. */
  habits: Record<string, Habit>;
}

export type AgentInput = { by: Actor } & (
  | { type: 'save'; definition: AgentDefinition; percent?: number; salt: string }
  | { type: 'roll_out'; rollout: Rollout }
  | { type: 'roll_back'; version?: number }
);

type Save = AgentInput & { type: 'save' };

export type AgentEvent = { by: Actor } & (
  | { type: 'agent.saved'; definition: AgentDefinition; salt?: string }
  | { type: 'agent.rolled_out'; rollout: Rollout; fallback?: number }
  | { type: 'agent.habit_changed'; habit: Habit }
);

export function describeMissing(name: string, version?: number): string {
  const which = version === undefined ? '' : `version ${version} of the `;
  return `There is no ${which}agent "${name}". Save it with PUT /v1/agents/${name}.`;
}

const sourceOf = ({ via, name }: Actor): string => (via === 'config' ? via : `name ${name}`);

const habitOf = ({ habits }: Agent, by: Actor): Habit => habits[sourceOf(by)] ?? { versions: [] };

/** Programs save their agents at each start. That must neither undo a rollback nor end a trial. */
export function versionOf(
  agent: Agent,
  definition: AgentDefinition,
  by: Actor,
): number | undefined {
  const { versions, rollout } = agent;
  const habit = habitOf(agent, by);
  const text = canonicalJson(definition);
  const candidates = [rollout.candidate?.version ?? 0, habit.trial?.version ?? 0];
  return [rollout.version, ...candidates, ...habit.versions, versions.length].find(
    (version) => canonicalJson(versions[version - 1]?.definition) === text,
  );
}

function rollOut(agent: Agent, rollout: Rollout, by: Actor, fallback?: number): AgentEvent[] {
  if (canonicalJson(agent.rollout) === canonicalJson(rollout)) return [];
  fallback ??= rollout.candidate ? rollout.version : agent.rollout.version;
  return [{ type: 'agent.rolled_out', rollout, fallback, by }];
}

function habitAfter(agent: Agent, { percent, by }: Save, version: number): Habit {
  const habit = habitOf(agent, by);
  if (percent !== undefined) return { ...habit, trial: { version, percent } };
  if (version > agent.versions.length) return { versions: [version] };
  // A source that has caught up with the live version means it when it saves an older one again.
  const isKept = (other: number): boolean => version !== agent.rollout.version || other > version;
  const versions = [...new Set([...habit.versions.filter(isKept), version])].sort((a, b) => a - b);
  return { ...habit, versions };
}

function save(agent: Agent | undefined, input: Save): AgentEvent[] {
  const { definition, percent, salt, by } = input;
  if (!agent) {
    const trial = percent === undefined ? undefined : { version: 1, percent };
    return [
      { type: 'agent.saved', definition, salt, by },
      { type: 'agent.habit_changed', habit: { versions: [1], trial }, by },
    ];
  }
  const known = versionOf(agent, definition, by);
  const version = known ?? agent.versions.length + 1;
  const live = agent.rollout.version;
  const habit = habitAfter(agent, input, version);
  if (canonicalJson(habit) === canonicalJson(habitOf(agent, by))) return [];
  const noted: AgentEvent = { type: 'agent.habit_changed', habit, by };
  if (known && (percent === undefined || known === live)) return [noted];
  const rollout =
    percent === undefined ? { version } : { version: live, candidate: { version, percent } };
  const saved: AgentEvent[] = known ? [] : [{ type: 'agent.saved', definition, by }];
  return [...saved, ...rollOut(agent, rollout, by), noted];
}

function requireVersions({ versions: { length } }: Agent, { version, candidate }: Rollout): void {
  const missing = `The versions are 1 to ${length}. Name one of them.`;
  if (version > length) throw validationFailed([{ path: 'version', message: missing }]);
  if (!candidate || (candidate.version <= length && candidate.version !== version)) return;
  const message = candidate.version > length ? missing : 'This is the live version. Name another.';
  throw validationFailed([{ path: 'candidate.version', message }]);
}

export const agentMachine: Machine<Agent, AgentInput, AgentEvent> = {
  name: 'agents',
  format: 1,
  decide(agent, input, { id }) {
    if (input.type === 'tick') return [];
    if (input.type === 'save') return save(agent, input);
    if (!agent) throw new BelayError('not_found', describeMissing(id));
    if (input.type === 'roll_out') {
      requireVersions(agent, input.rollout);
      return rollOut(agent, input.rollout, input.by);
    }
    const version = input.version ?? agent.fallback;
    if (!version)
      throw new BelayError(
        'conflict',
        'No other version has been live. There is nothing to go back to.',
      );
    requireVersions(agent, { version });
    // The fallback stays at the target, so a repeated rollback goes no further.
    return rollOut(agent, { version }, input.by, version);
  },
  evolve(before, event, { now }) {
    const agent = before ?? { versions: [], rollout: { version: 1 }, salt: '', habits: {} };
    if (event.type === 'agent.habit_changed')
      return { ...agent, habits: { ...agent.habits, [sourceOf(event.by)]: event.habit } };
    if (event.type === 'agent.rolled_out')
      return { ...agent, rollout: event.rollout, fallback: event.fallback };
    const { definition, by, salt = agent.salt } = event;
    return { ...agent, salt, versions: [...agent.versions, { definition, by, savedAt: now }] };
  },
  tell({ tenant, id: agent, seq, now, event, after }) {
    if (event.type === 'agent.habit_changed') return [];
    const change =
      event.type === 'agent.saved'
        ? { version: after.versions.length, definition: event.definition }
        : event.rollout;
    return [
      auditOf(tenant, `${agent} ${seq}`, {
        type: event.type,
        at: now,
        actor: event.by,
        data: { agent, ...change },
      }),
    ];
  },
  owed: () => [],
  dueAt: () => null,
};
