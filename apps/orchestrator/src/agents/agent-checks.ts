import { type AgentDefinition, type FieldError, suggest } from '@belay/messages';
import { checkExpression, checkSchema } from '@belay/rules';

/** The faults that an agent's shape does not show, found when it is saved and not in a run. */
export async function checkAgent(agent: AgentDefinition, models: string[]): Promise<FieldError[]> {
  const errors: FieldError[] = [];
  const report = (path: string, message: string): void => void errors.push({ path, message });
  const reportSchema = async (at: string, schema: Record<string, unknown>): Promise<void> => {
    for (const { path, message } of await checkSchema(schema))
      report(path ? `${at}.${path}` : at, message);
  };

  for (const [i, model] of agent.models.entries()) {
    if (!models.includes(model)) {
      report(`models[${i}]`, `belay.yaml has no model "${model}". ${suggest(model, models)}`);
    }
  }
  for (const [i, { name, inputSchema }] of agent.tools.entries()) {
    if (agent.tools.findIndex((tool) => tool.name === name) < i) {
      report(`tools[${i}].name`, `Another tool is named "${name}". Rename one.`);
    }
    if ((inputSchema.type ?? 'object') !== 'object') {
      report(`tools[${i}].inputSchema.type`, 'A tool takes named arguments. Use "object".');
    } else await reportSchema(`tools[${i}].inputSchema`, inputSchema);
  }
  for (const [i, { when }] of agent.policy.entries()) {
    const problem = when && checkExpression(when);
    if (problem) {
      report(`policy[${i}].when`, `${problem} Write a CEL condition, such as args.amount > 500.`);
    }
  }
  if (agent.output) await reportSchema('output.schema', agent.output.schema);
  return errors;
}
