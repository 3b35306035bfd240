import { auditOf } from '@belay/bus';
import type { Machine } from '@belay/durable';
import {
  type Actor,
  type AgentDefinition,
  BelayError,
  canonicalJson,
  type Rollout,
  type SaveAgentQuery,
  validationFailed,
} from '@belay/messages';
import type { KeptCounts } from './limits/counts.ts';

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
  /** The versions that programs have run, and that were never rolled out. */
  drafts: number[];
  /** Those that a rollback has left behind. */
  retired: number[];
  /** How often a person has said which version is to run, whatever programs hold. */
  revision: number;
}

export type AgentInput = { by: Actor } & (
  | ({ type: 'save'; definition: AgentDefinition; salt: string } & SaveAgentQuery)
  | { type: 'roll_out'; rollout: Rollout }
  | { type: 'roll_back'; version?: number }
);

type Save = AgentInput & { type: 'save' };

export type AgentEvent = { by: Actor } & (
  | { type: 'agent.saved'; definition: AgentDefinition; salt?: string; isDraft?: true }
  | { type: 'agent.overridden'; backTo?: number }
  | { type: 'agent.rolled_out'; rollout: Rollout; fallback?: number }
  | { type: 'agent.habit_changed'; habit: Habit }
);

export function describeMissing(name: string, version?: number): string {
  const which = version === undefined ? '' : `version ${version} of the `;
  return `There is no ${which}agent "${name}". Save it with PUT /v1/agents/${name}.`;
}

const sourceOf = ({ via, name }: Actor): string => (via === 'config' ? via : `name ${name}`);

export const habitOf = ({ habits }: Agent, by: Actor): Habit =>
  habits[sourceOf(by)] ?? { versions: [] };

/** A draft must change nothing for those who have not asked for it. */
export const newestOf = ({ versions, drafts }: Agent): number =>
  versions.findLastIndex((_, i) => !drafts.includes(i + 1)) + 1;

/** Programs save their agents at each start. That must neither undo a rollback nor end a trial. */
function versionOf(agent: Agent, definition: AgentDefinition, by: Actor): number | undefined {
  const { rollout } = agent;
  const habit = habitOf(agent, by);
  const candidates = [rollout.candidate?.version ?? 0, habit.trial?.version ?? 0];
  const newest = newestOf(agent);
  return findAmong(agent, definition, [rollout.version, ...candidates, ...habit.versions, newest]);
}

function findAmong(
  { versions }: Agent,
  definition: AgentDefinition,
  numbers: number[],
): number | undefined {
  const text = canonicalJson(definition);
  return numbers.find((version) => canonicalJson(versions[version - 1]?.definition) === text);
}

/** The version that has this definition, if any has. */
export function anyVersionOf(
  agent: Agent,
  definition: AgentDefinition,
  by: Actor,
): number | undefined {
  const newestFirst = (): number[] => agent.versions.map((_, i) => i + 1).reverse();
  return versionOf(agent, definition, by) ?? findAmong(agent, definition, newestFirst());
}

/** With one version, no program can hold another. */
const overriding = ({ versions }: Agent, by: Actor, backTo?: number): AgentEvent[] =>
  versions.length > 1 ? [{ type: 'agent.overridden', backTo, by }] : [];

function rollOut(agent: Agent, rollout: Rollout, by: Actor, fallback?: number): AgentEvent[] {
  if (canonicalJson(agent.rollout) === canonicalJson(rollout)) return [];
  fallback ??= rollout.candidate ? rollout.version : agent.rollout.version;
  return [{ type: 'agent.rolled_out', rollout, fallback, by }];
}

function habitAfter(agent: Agent, { percent, by }: Save, version: number): Habit {
  const habit = habitOf(agent, by);
  if (percent !== undefined) return { ...habit, trial: { version, percent } };
  if (version > agent.versions.length || agent.drafts.includes(version))
    return { versions: [version] };
  // A source that has caught up with the live version means it when it saves an older one again.
  const isKept = (other: number): boolean => version !== agent.rollout.version || other > version;
  const versions = [...new Set([...habit.versions.filter(isKept), version])].sort((a, b) => a - b);
  return { ...habit, versions };
}

function save(agent: Agent | undefined, input: Save): AgentEvent[] {
  const { definition, percent, from, salt, by } = input;
  if (!agent) {
    const trial = percent === undefined ? undefined : { version: 1, percent };
    return [
      { type: 'agent.saved', definition, salt, by },
      { type: 'agent.habit_changed', habit: { versions: [1], trial }, by },
    ];
  }
  if (from === 'run')
    return anyVersionOf(agent, definition, by)
      ? []
      : [{ type: 'agent.saved', definition, isDraft: true, by }];
  const known = versionOf(agent, definition, by);
  const version = known ?? findAmong(agent, definition, agent.drafts) ?? agent.versions.length + 1;
  const live = agent.rollout.version;
  const habit = habitAfter(agent, input, version);
  // belay.yaml saves the live version again at each start, and means nothing by it.
  const isReasserted = known === live && !from && percent === undefined && by.via !== 'config';
  const reasserted = isReasserted ? overriding(agent, by) : [];
  if (canonicalJson(habit) === canonicalJson(habitOf(agent, by))) return reasserted;
  const noted: AgentEvent = { type: 'agent.habit_changed', habit, by };
  if (known && (percent === undefined || known === live)) return [noted, ...reasserted];
  const rollout =
    percent === undefined ? { version } : { version: live, candidate: { version, percent } };
  const saved: AgentEvent[] =
    version > agent.versions.length ? [{ type: 'agent.saved', definition, by }] : [];
  const overridden: AgentEvent[] = from ? [] : [{ type: 'agent.overridden', by }];
  return [...saved, ...rollOut(agent, rollout, by), noted, ...overridden];
}

function requireVersions({ versions: { length } }: Agent, { version, candidate }: Rollout): void {
  const missing = `The versions are 1 to ${length}. Name one of them.`;
  if (version > length) throw validationFailed([{ path: 'version', message: missing }]);
  if (!candidate || (candidate.version <= length && candidate.version !== version)) return;
  const message = candidate.version > length ? missing : 'This is the live version. Name another.';
  throw validationFailed([{ path: 'candidate.version', message }]);
}

const UNSAVED: Agent = {
  versions: [],
  rollout: { version: 1 },
  salt: '',
  habits: {},
  drafts: [],
  retired: [],
  revision: 0,
};

const retiredAfter = ({ versions, retired }: Agent, backTo = Infinity): number[] =>
  versions.map((_, i) => i + 1).filter((version) => version > backTo || retired.includes(version));

function rolledOut(agent: Agent, rollout: Rollout, fallback?: number): Agent {
  const isOut = (version: number): boolean =>
    version !== rollout.version && version !== rollout.candidate?.version;
  const isBack = rollout.version < agent.rollout.version;
  const retired = retiredAfter(agent, isBack ? rollout.version : undefined).filter(isOut);
  return { ...agent, rollout, fallback, retired, drafts: agent.drafts.filter(isOut) };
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
      return [...rollOut(agent, input.rollout, input.by), ...overriding(agent, input.by)];
    }
    // What went wrong may be a draft that a program holds.
    const hasNewerDraft = agent.drafts.some((draft) => draft > agent.rollout.version);
    const version = input.version ?? agent.fallback ?? (hasNewerDraft ? agent.rollout.version : 0);
    if (!version)
      throw new BelayError(
        'conflict',
        'No other version has been live. There is nothing to go back to.',
      );
    requireVersions(agent, { version });
    // The fallback stays at the target, so a repeated rollback goes no further.
    return [
      ...rollOut(agent, { version }, input.by, version),
      ...overriding(agent, input.by, version),
    ];
  },
  evolve(before, event, { now }) {
    const agent = before ?? UNSAVED;
    if (event.type === 'agent.habit_changed')
      return { ...agent, habits: { ...agent.habits, [sourceOf(event.by)]: event.habit } };
    if (event.type === 'agent.overridden')
      return { ...agent, retired: retiredAfter(agent, event.backTo), revision: agent.revision + 1 };
    if (event.type === 'agent.rolled_out') return rolledOut(agent, event.rollout, event.fallback);
    const { definition, by, salt = agent.salt, isDraft } = event;
    const versions = [...agent.versions, { definition, by, savedAt: now }];
    return {
      ...agent,
      salt,
      versions,
      drafts: isDraft ? [...agent.drafts, versions.length] : agent.drafts,
    };
  },
  project({ tenant, id: agent, seq, now, event, after }) {
    if (event.type === 'agent.habit_changed' || event.type === 'agent.overridden') return [];
    const change =
      event.type === 'agent.saved'
        ? { version: after.versions.length, definition: event.definition, isDraft: event.isDraft }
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
