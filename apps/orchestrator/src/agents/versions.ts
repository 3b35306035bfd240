import {
  type AgentDefinition,
  type AgentDiff,
  canonicalJson,
  formatPath,
  type ListedAgent,
  type ListedVersion,
  type Page,
  type Rollout,
  toPage,
  type VersionsQuery,
} from '@belay/messages';
import { digest } from '@belay/store';
import diff from 'microdiff';
import type { Agent } from './agent-machine.ts';

type Changes = AgentDiff['changes'];

/** One `subject` always gets one version, and a larger share only adds subjects to the candidate's. */
export function drawVersion({ version, candidate }: Rollout, subject: string): number {
  if (!candidate) return version;
  const draw = Number.parseInt(digest(`${candidate.version} ${subject}`).slice(0, 8), 16) / 2 ** 32;
  return draw * 100 < candidate.percent ? candidate.version : version;
}

export function listAgent(name: string, { versions, rollout }: Agent): ListedAgent {
  const { models = [], tools = [] } = versions[rollout.version - 1]?.definition ?? {};
  return {
    name,
    rollout,
    latestVersion: versions.length,
    savedAt: new Date(versions.at(-1)?.savedAt ?? 0).toISOString(),
    models,
    tools: tools.map((tool) => tool.name),
  };
}

/** Newest first. */
export function listVersions(
  { versions, rollout, drafts }: Agent,
  { after = Infinity, limit }: VersionsQuery,
): Page<ListedVersion> {
  const { version: candidate = 0, percent = 0 } = rollout.candidate ?? {};
  const shares = { [rollout.version]: 100 - percent, [candidate]: percent };
  const listed = versions.slice(0, after - 1).map(({ savedAt, by }, i) => ({
    version: i + 1,
    savedAt: new Date(savedAt).toISOString(),
    savedBy: by,
    percent: shares[i + 1] ?? 0,
    isDraft: drafts.includes(i + 1) || undefined,
  }));
  return toPage(listed.reverse(), limit, ({ version }) => String(version));
}

/** Tools go by name, so that one new tool is one change. */
function comparable(definition: AgentDefinition): object {
  const tools = Object.fromEntries(definition.tools.map((tool) => [tool.name, tool]));
  // Without prototypes, a key such as "constructor" is only there when it was given.
  return JSON.parse(JSON.stringify({ ...definition, tools }), (_key, value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.setPrototypeOf(value, null)
      : value,
  ) as object;
}

/** The items that came or went, if the others kept their order. Compared by place, all after them would read as edited. */
function insertionsIn(name: string, from: object[], to: object[]): Changes | undefined {
  if (from.length === to.length) return undefined;
  const [before, after] = [from, to].map((list) => list.map((item) => canonicalJson(item))) as [
    string[],
    string[],
  ];
  const [had, has] = [new Set(before), new Set(after)];
  const kept = before.filter((item) => has.has(item));
  if (kept.join() !== after.filter((item) => had.has(item)).join()) return undefined;
  return [
    ...before.flatMap((item, i) => (has.has(item) ? [] : { path: `${name}[${i}]`, from: from[i] })),
    ...after.flatMap((item, i) => (had.has(item) ? [] : { path: `${name}[${i}]`, to: to[i] })),
  ];
}

export function changesBetween(from: AgentDefinition, to: AgentDefinition): Changes {
  const aligned = { ...from };
  const insertions = (['policy', 'limits', 'steps'] as const).flatMap((name) => {
    const found = from[name] && to[name] && insertionsIn(name, from[name], to[name]);
    if (found) Object.assign(aligned, { [name]: to[name] });
    return found ?? [];
  });
  return [...editsBetween(aligned, to), ...insertions];
}

function editsBetween(from: AgentDefinition, to: AgentDefinition): Changes {
  return diff(comparable(from), comparable(to), { cyclesFix: false }).map((change) => ({
    path: formatPath(change.path),
    from: 'oldValue' in change ? (change.oldValue as unknown) : undefined,
    to: 'value' in change ? (change.value as unknown) : undefined,
  }));
}
