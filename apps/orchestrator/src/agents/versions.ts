import {
  type AgentDefinition,
  type AgentDiff,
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

export function changesBetween(from: AgentDefinition, to: AgentDefinition): AgentDiff['changes'] {
  return diff(comparable(from), comparable(to), { cyclesFix: false }).map((change) => ({
    path: formatPath(change.path),
    from: 'oldValue' in change ? (change.oldValue as unknown) : undefined,
    to: 'value' in change ? (change.value as unknown) : undefined,
  }));
}
