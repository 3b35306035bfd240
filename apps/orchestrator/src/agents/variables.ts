import { type AgentDefinition, type FieldError, suggest, type Variables } from '@belay/messages';
import { errorsAt } from '@belay/rules';

// An agent without `variables` has no templates, so its instructions may hold any braces.

const PLACEHOLDER = /\{\{\s*([A-Za-z]\w*)\s*\}\}/g;

function textsOf({ instructions, contextBlocks = [] }: AgentDefinition): [string, string][] {
  return [
    ['instructions', instructions],
    ...contextBlocks.map(({ text = '' }, i): [string, string] => [
      `contextBlocks[${i}].text`,
      text,
    ]),
  ];
}

export function checkPlaceholders(agent: AgentDefinition): FieldError[] {
  if (!agent.variables) return [];
  const known = Object.keys(agent.variables);
  return textsOf(agent).flatMap(([path, text]) =>
    [...new Set([...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name))].flatMap((name) =>
      errorsAt(
        path,
        !known.includes(name) && `Declare "${name}" under variables. ${suggest(name, known)}`,
      ),
    ),
  );
}

export function checkValues(
  { variables = {} }: AgentDefinition,
  given: Variables = {},
): FieldError[] {
  const known = Object.keys(variables);
  const missing = known.filter((name) => variables[name] === null && !Object.hasOwn(given, name));
  return [
    ...Object.keys(given).flatMap((name) =>
      errorsAt(
        `variables.${name}`,
        !known.includes(name) && `The agent does not declare it. ${suggest(name, known)}`,
      ),
    ),
    ...missing.map((name) => ({
      path: `variables.${name}`,
      message: 'It has no default. Give it.',
    })),
  ];
}

/** Those of `given` that the agent declares. */
export function declaredBy<Value>(
  agent: AgentDefinition | undefined,
  given: Record<string, Value> = {},
): Record<string, Value> {
  const declared = agent?.variables ?? {};
  return Object.fromEntries(
    Object.entries(given).filter(([name]) => Object.hasOwn(declared, name)),
  );
}

/** `shown` gives a value as a model may see it. It is put in once, and never read for placeholders. */
export function withValues(
  agent: AgentDefinition,
  given: Variables | undefined,
  shown: (text: string, name: string) => string,
): AgentDefinition {
  if (!agent.variables) return agent;
  const variables = { ...agent.variables, ...given };
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (_whole, name: string) => shown(String(variables[name]), name));
  return {
    ...agent,
    variables,
    instructions: fill(agent.instructions),
    contextBlocks: agent.contextBlocks?.map((block) => ({
      ...block,
      text: block.text && fill(block.text),
    })),
  };
}

/** A child takes its variables from those of its parent that have the same names. */
export function lackOfVariables(
  parent: AgentDefinition,
  child?: AgentDefinition,
): string | undefined {
  const [name] =
    Object.entries(child?.variables ?? {}).find(
      ([key, value]) => value === null && !Object.hasOwn(parent.variables ?? {}, key),
    ) ?? [];
  return name && `It needs the variable "${name}". Declare that here too, under variables.`;
}
