import type { Config } from '@belay/config';
import { type AgentDefinition, type FieldError, nearestTo } from '@belay/messages';
import { checkExpression, checkSchema } from '@belay/rules';

const EXAMPLES = {
  condition: 'condition, such as args.amount > 500',
  number: 'expression, such as args.amount',
  key: 'expression, such as args.orderId',
};

/** The faults that an agent's shape does not show, found when it is saved and not in a run. */
export async function checkAgent(agent: AgentDefinition, config: Config): Promise<FieldError[]> {
  const errors: FieldError[] = [];
  const report = (path: string, message: string): void => void errors.push({ path, message });
  const reportSchema = async (at: string, schema: Record<string, unknown>): Promise<void> => {
    for (const { path, message } of await checkSchema(schema))
      report(path ? `${at}.${path}` : at, message);
  };

  for (const [i, model] of agent.models.entries()) {
    if (!config.model(model)) report(`models[${i}]`, config.describeMissing(model));
  }
  for (const [i, { name, inputSchema }] of agent.tools.entries()) {
    if (agent.tools.findIndex((tool) => tool.name === name) < i) {
      report(`tools[${i}].name`, `Another tool is named "${name}". Rename one.`);
    }
    if ((inputSchema.type ?? 'object') !== 'object') {
      report(`tools[${i}].inputSchema.type`, 'A tool takes named arguments. Use "object".');
    } else await reportSchema(`tools[${i}].inputSchema`, inputSchema);
  }
  const reportExpression = (
    path: string,
    expression: string | undefined,
    gives: keyof typeof EXAMPLES,
  ): void => {
    const problem = expression && checkExpression(expression, gives);
    if (problem) report(path, `${problem} Write a CEL ${EXAMPLES[gives]}.`);
  };
  // A misspelt rule would match nothing, and so let every call through.
  const names = agent.tools.map(({ name }) => name);
  const reportTypo = (path: string, pattern: string): void => {
    const meant =
      /[*?]/.test(pattern) || names.includes(pattern) ? undefined : nearestTo(pattern, names, 2);
    if (meant) report(path, `The agent has no tool "${pattern}". Did you mean "${meant}"?`);
  };
  for (const [i, { oncePer }] of agent.tools.entries())
    reportExpression(`tools[${i}].oncePer`, oncePer, 'key');
  for (const [i, { tool, when }] of agent.policy.entries()) {
    reportTypo(`policy[${i}].tool`, tool);
    reportExpression(`policy[${i}].when`, when, 'condition');
  }
  for (const [i, { tool, sum, per }] of agent.limits.entries()) {
    reportTypo(`limits[${i}].tool`, tool);
    reportExpression(`limits[${i}].sum`, sum, 'number');
    reportExpression(`limits[${i}].per`, per, 'key');
  }
  if (agent.output) await reportSchema('output.schema', agent.output.schema);
  return errors;
}
