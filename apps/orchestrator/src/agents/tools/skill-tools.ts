import { type Config, readSkills, type Skill } from '@belay/config';
import { type AgentDefinition, type FieldError, SKILL_TOOLS, suggest } from '@belay/messages';
import { errorsAt, matchesGlob } from '@belay/rules';
import { belayTool, type PinnedTool } from './pinned.ts';

const read = new WeakMap<Config, Map<string, Skill>>();

/** They are read once. Without a tenant, all of them. */
export function skillsOf(config: Config, tenant?: string): Skill[] {
  if (!read.has(config)) read.set(config, readSkills(config.skills));
  return [...(read.get(config)?.values() ?? [])].filter(
    ({ tenants }) => !tenant || tenants.some((pattern) => matchesGlob(pattern, tenant)),
  );
}

export function checkSkills(
  { skills = [] }: AgentDefinition,
  config: Config,
  tenant?: string,
): FieldError[] {
  if (skills.length === 0 || config.isStandIn) return [];
  const known = skillsOf(config, tenant).map(({ name }) => name);
  return skills.flatMap((name, i) =>
    errorsAt(
      `skills[${i}]`,
      !known.includes(name) && `belay.yaml has no skill "${name}". ${suggest(name, known)}`,
    ),
  );
}

export function skillTools({ skills = [] }: AgentDefinition): PinnedTool[] {
  if (skills.length === 0) return [];
  const skill = { type: 'string', enum: skills };
  const path = { type: 'string', maxLength: 1000, description: "Inside the skill's folder." };
  const args = { type: 'array', maxItems: 100, items: { type: 'string', maxLength: 1000 } };
  const terms = { kind: 'skill', leaseSeconds: 10 } as const;
  return [
    belayTool(
      {
        ...terms,
        name: SKILL_TOOLS.read,
        readOnly: true,
        description: "Gives a skill's instructions, or one of its files.",
      },
      { skill },
      { path },
    ),
    belayTool(
      {
        ...terms,
        name: SKILL_TOOLS.run,
        idempotent: false,
        description: 'Runs a script of a skill, with no shell.',
      },
      { skill, path },
      { args, stdin: { type: 'string' } },
    ),
  ];
}

const OPENING = 'You have these skills.';

/** What `withSkills` added to these instructions. */
export const briefingIn = (instructions: string): string | undefined =>
  instructions.split('\n\n').findLast((paragraph) => paragraph.startsWith(OPENING));

/** The prompt gets each description. No model is offered scripts that cannot run. */
export function withSkills<Agent extends AgentDefinition>(agent: Agent, config: Config): Agent {
  if (!agent.skills?.length) return agent;
  const mine = skillsOf(config).filter(({ name }) => agent.skills?.includes(name));
  const briefing = [
    `${OPENING} When one fits the task, first read it with ${SKILL_TOOLS.read}, and follow it.`,
    ...mine.map(({ name, description }) => `- ${name}: ${description.replace(/\s+/g, ' ')}`),
  ];
  const hasScripts = mine.some(({ scripts }) => scripts.length > 0);
  return {
    ...agent,
    instructions: [agent.instructions, briefing.join('\n')].filter(Boolean).join('\n\n'),
    tools: agent.tools.filter(({ name }) => hasScripts || name !== SKILL_TOOLS.run),
  };
}
