import type { Config } from '@belay/config';
import {
  type AgentDefinition,
  childrenOf,
  type FieldError,
  isWorkflow,
  suggest,
} from '@belay/messages';
import { type Allowance, errorsAt } from '@belay/rules';
import { BUILT_IN } from './strategies/strategies.ts';
import type { PinnedTool } from './tools/pinned.ts';
import { checkPlaceholders } from './variables.ts';
import { checkWorkflow } from './workflows/workflow-checks.ts';

type Key = keyof AgentDefinition;

const OWN = new Map(Object.entries(BUILT_IN));
const SETTINGS = [...OWN].flatMap(([owner, { settingsKey: key }]) => (key ? { key, owner } : []));
const NOT_FOR_WORKFLOWS: Key[] = ['waits', 'compaction', 'contextBlocks', 'strategyOptions'];
const NOT_BESIDE_STEPS: Key[] = ['delegates', ...NOT_FOR_WORKFLOWS];
const NOT_BESIDE_A_BODY: Key[] = [
  'steps',
  'onFailure',
  'state',
  'memory',
  'retrieval',
  ...NOT_FOR_WORKFLOWS,
];

/** Each with the place that names it. */
export function modelsOf(agent: AgentDefinition): [string, string][] {
  const lists: Record<string, string[] | undefined> = { models: agent.models };
  for (const key of [...SETTINGS.map(({ key }) => key), 'compaction' as const])
    lists[`${key}.models`] = (agent[key] as { models?: string[] } | undefined)?.models;
  return Object.entries(lists).flatMap(([path, names = []]) =>
    names.map((name, i): [string, string] => [`${path}[${i}]`, name]),
  );
}

function checkStrategy(agent: AgentDefinition, config: Config): FieldError[] {
  const { strategy, strategyOptions } = agent;
  const known = [...OWN.keys(), ...config.strategies.keys()];
  const isOwn = OWN.has(strategy);
  const { minTurns = 0, callsNoTools } = OWN.get(strategy) ?? {};
  const acting = {
    tools: agent.tools.length > 0,
    mcp: agent.mcp,
    http: agent.http,
    skills: agent.skills,
    delegates: agent.delegates,
    waits: agent.waits,
  };
  return [
    ...errorsAt(
      'strategy',
      !isOwn &&
        !config.hasStrategy(strategy) &&
        `There is no such strategy. ${suggest(strategy, known)}`,
    ),
    ...errorsAt(
      'strategyOptions',
      isOwn && strategyOptions && 'Only a strategy that belay.yaml loads reads this. Remove it.',
    ),
    ...SETTINGS.flatMap(({ key, owner }) =>
      errorsAt(
        key,
        isOwn &&
          agent[key] !== undefined &&
          strategy !== owner &&
          `Only ${owner} reads this. Set strategy to it, or remove this.`,
      ),
    ),
    ...Object.entries(acting).flatMap(([key, isGiven]) =>
      errorsAt(
        key,
        callsNoTools &&
          Boolean(isGiven) &&
          `${strategy} calls no tools. Remove them, or use react.`,
      ),
    ),
    ...errorsAt(
      'maxTurns',
      agent.maxTurns < minTurns && `${strategy} takes at least ${minTurns} turns. Raise it.`,
    ),
  ];
}

function checkTeam(agent: AgentDefinition): FieldError[] {
  const children = childrenOf(agent);
  return [
    ...children.flatMap(([path, name]) =>
      errorsAt(
        path,
        agent.tools.some((tool) => tool.name === name) && 'A tool has this name too. Rename one.',
      ),
    ),
    ...errorsAt(
      'team',
      agent.team && children.length === 0 && 'It starts no agent. Add delegates, or remove this.',
    ),
  ];
}

export async function checkReasoning(
  agent: AgentDefinition,
  config: Config,
  tools: PinnedTool[],
  allowance?: Allowance,
): Promise<FieldError[]> {
  const common = [
    ...checkStrategy(agent, config),
    ...checkTeam(agent),
    ...checkPlaceholders(agent),
  ];
  if (!isWorkflow(agent))
    return [
      ...common,
      ...errorsAt(
        'onFailure',
        agent.onFailure && 'Only a workflow has this. Add steps, or remove it.',
      ),
    ];
  const [part, says, foreignKeys] = agent.body
    ? ['body', 'says', NOT_BESIDE_A_BODY]
    : ['steps', 'say', NOT_BESIDE_STEPS];
  const called = tools.filter(({ kind }) => kind !== 'agent');
  return [
    ...common,
    ...errorsAt(
      'strategy',
      agent.strategy !== 'react' && `A workflow follows its ${part}. Remove this.`,
    ),
    ...foreignKeys.flatMap((key) =>
      errorsAt(
        key,
        agent[key] !== undefined && `A workflow does only what its ${part} ${says}. Remove this.`,
      ),
    ),
    ...(agent.body ? [] : await checkWorkflow({ ...agent, tools: called }, allowance)),
  ];
}
