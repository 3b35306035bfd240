import { allowsModel, type Settings } from '@belay/access';
import type { Config } from '@belay/config';
import {
  type AgentDefinition,
  type FieldError,
  KNOWLEDGE_TOOLS,
  type Limit,
  READ_RESULT,
  SKILL_TOOLS,
  type ToolDefinition,
} from '@belay/messages';
import { checkPii } from '@belay/pii';
import {
  type Allowance,
  checkCallExpression,
  checkRules,
  checkSchema,
  checkTarget,
  errorsAt,
  under,
} from '@belay/rules';
import { checkContractDefinition } from './contract-checks.ts';
import { checkReasoning, modelsOf } from './reasoning-checks.ts';
import { BUILT_IN, isBuiltIn, toolsOf } from './tools/built-in-tools.ts';
import { checkRetrieval } from './tools/knowledge-tools.ts';
import { checkUses, presumedTools } from './tools/mcp-uses.ts';
import type { PinnedTool } from './tools/pinned.ts';
import { checkSkills } from './tools/skill-tools.ts';

const RESERVED: string[] = [
  READ_RESULT,
  ...Object.values(BUILT_IN),
  ...Object.values(SKILL_TOOLS),
  ...Object.values(KNOWLEDGE_TOOLS),
];

async function checkTool(
  tool: ToolDefinition,
  index: number,
  tools: ToolDefinition[],
  allowance: Allowance | undefined,
): Promise<FieldError[]> {
  const { name, inputSchema, oncePer } = tool;
  const isRepeat =
    RESERVED.includes(name) || tools.findIndex((other) => other.name === name) < index;
  return under(`tools[${index}]`, [
    ...errorsAt('name', isRepeat && `Another tool is named "${name}". Rename one.`),
    ...((inputSchema.type ?? 'object') === 'object'
      ? under('inputSchema', await checkSchema(inputSchema, allowance))
      : errorsAt('inputSchema.type', 'A tool takes named arguments. Use "object".')),
    ...errorsAt('oncePer', checkCallExpression(oncePer, 'key', [tool])),
  ]);
}

function checkLimit(limit: Limit, tools: PinnedTool[]): FieldError[] {
  const { errors, watched } = checkTarget(limit, tools);
  const isForChild =
    errors.length + watched.length === 0 && tools.some(({ kind }) => kind === 'agent');
  return [
    ...errors,
    ...errorsAt(
      'tool',
      isForChild &&
        "It matches none of this agent's own tools. Move it to the agent that has the tool.",
    ),
    ...errorsAt('sum', checkCallExpression(limit.sum, 'number', watched)),
    ...errorsAt('per', checkCallExpression(limit.per, 'key', watched)),
  ];
}

function checkBlocks({ contextBlocks: blocks = [], tools }: AgentDefinition): FieldError[] {
  return blocks.flatMap(({ name, tool }, i) => {
    const isRepeat = blocks.findIndex((other) => other.name === name) < i;
    const isOffered = tools.some((offered) => offered.name === tool);
    return under(`contextBlocks[${i}]`, [
      ...errorsAt('name', isRepeat && `Another block is named "${name}". Rename one.`),
      ...errorsAt(
        'tool',
        isOffered && 'The model is offered this tool. Give the block one of its own.',
      ),
    ]);
  });
}

/** The faults that an agent's shape does not show, found when it is saved and not in a run. */
export async function checkAgent(
  agent: AgentDefinition,
  config: Config,
  mcpTools = presumedTools(agent),
  allowance?: Allowance,
): Promise<FieldError[]> {
  const { tools, policy, limits, input, output, pii } = agent;
  const gated = [...toolsOf(agent).filter((tool) => !isBuiltIn(tool)), ...mcpTools];
  return [
    ...modelsOf(agent).flatMap(([path, model]) =>
      errorsAt(path, !config.model(model) && config.describeMissing(model)),
    ),
    ...(await Promise.all(tools.map((tool, i) => checkTool(tool, i, tools, allowance)))).flat(),
    ...under('policy', checkRules(policy, gated)),
    ...limits.flatMap((limit, i) => under(`limits[${i}]`, checkLimit(limit, gated))),
    ...(await checkContractDefinition('input', input, tools, allowance)),
    ...(await checkContractDefinition('output', output, tools, allowance)),
    ...checkBlocks(agent),
    ...checkUses(agent, config),
    ...checkSkills(agent, config),
    ...checkRetrieval(agent),
    ...(await checkReasoning(agent, config, gated, allowance)),
    ...(pii ? under('pii', checkPii(pii)) : []),
  ];
}

export function checkModelsAllowed(agent: AgentDefinition, settings: Settings): FieldError[] {
  const message = `The tenant's policy does not allow it. It allows: ${settings.policy.models?.join(', ') || 'none'}.`;
  return modelsOf(agent).flatMap(([path, model]) =>
    errorsAt(path, !allowsModel(settings, model) && message),
  );
}
