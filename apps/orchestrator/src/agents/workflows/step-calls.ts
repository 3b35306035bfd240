import { asText, kindOf, type WorkflowStep } from '@belay/messages';
import { fillTemplate } from '@belay/rules';
import { BUILT_IN } from '../tools/built-in-tools.ts';

/** The call that a step makes, if it is of a kind that makes one. */
export function callOf(
  step: WorkflowStep,
  variables: Record<string, unknown>,
): { tool: string; arguments: unknown } | undefined {
  const fill = (template: unknown): unknown => fillTemplate(template, variables);
  const input = (): unknown => (step.input === undefined ? variables.previous : fill(step.input));
  const { schema, timeoutSeconds } = step;
  switch (kindOf(step)) {
    case 'agent':
      return { tool: step.agent as string, arguments: { input: input() } };
    case 'tool':
      return { tool: step.tool as string, arguments: fill(step.arguments ?? {}) };
    case 'ask': {
      const question = asText(fill(step.ask));
      return { tool: BUILT_IN.question, arguments: { question, schema, timeoutSeconds } };
    }
    case 'event':
      return { tool: BUILT_IN.event, arguments: { name: step.event, timeoutSeconds } };
    case 'sleep':
      return { tool: BUILT_IN.sleep, arguments: { seconds: fill(step.sleep) } };
    case 'choose': {
      const options = Object.entries(step.options ?? {}).map(([name, { description }]) => ({
        name,
        description,
      }));
      const question = { question: asText(fill(step.choose)), about: input() };
      return { tool: BUILT_IN.choice, arguments: { input: question, options } };
    }
    default:
      return undefined;
  }
}
