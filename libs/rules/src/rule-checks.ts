import {
  type ApprovalTerms,
  type FieldError,
  isJsonObject,
  nearestTo,
  type PolicyRule,
  RunFacts,
  suggest,
  type ToolDefinition,
} from '@belay/messages';
import { checkFieldTypes, fieldsRead } from './cel-fields.ts';
import { checkExpression } from './cel.ts';
import { fieldTypesOf } from './field-types.ts';
import { matchesGlob } from './linear-pattern.ts';
import { meantBy } from './slips.ts';

// A rule that is wrong would match nothing or deny everything, so it is refused when it is saved.

const EXAMPLES = {
  condition: 'condition, such as args.amount > 500',
  number: 'expression, such as args.amount',
  key: 'expression, such as args.orderId',
};
const RUN_FIELDS = Object.keys(RunFacts.shape);

export function errorsAt(path: string, message: string | false | undefined): FieldError[] {
  return message ? [{ path, message }] : [];
}

export function under(prefix: string, errors: FieldError[]): FieldError[] {
  return errors.map(({ path, message }) => ({
    path: path && !path.startsWith('[') ? `${prefix}.${path}` : prefix + path,
    message,
  }));
}

function checkRunFields(
  expression: string,
  subject: 'call' | 'value' = 'call',
): string | undefined {
  const unknown = fieldsRead(expression, 'run', subject).find(
    (field) => !RUN_FIELDS.includes(field),
  );
  return unknown && `A run has no "${unknown}". ${suggest(unknown, RUN_FIELDS)}`;
}

function checkArguments(expression: string, tools: ToolDefinition[]): string | undefined {
  const known = tools.flatMap(({ inputSchema: { properties } }) =>
    isJsonObject(properties) ? Object.keys(properties) : [],
  );
  for (const field of fieldsRead(expression, 'args')) {
    const meant = !known.includes(field) && nearestTo(field, known, 2);
    if (meant) return `The tool has no argument "${field}". Did you mean "${meant}"?`;
  }
  return undefined;
}

/** What is wrong with an expression over a call of one of these tools. */
export function checkCallExpression(
  expression: string | undefined,
  gives: keyof typeof EXAMPLES,
  tools: ToolDefinition[],
): string | undefined {
  if (expression === undefined) return undefined;
  const problem =
    checkExpression(expression, gives) ??
    checkFieldTypes(expression, gives, 'call', fieldTypesOf(tools));
  if (problem) return `${problem} Write a CEL ${EXAMPLES[gives]}.`;
  return checkRunFields(expression) ?? checkArguments(expression, tools);
}

/** What is wrong with a contract's condition over `value` and `run`. */
export function checkAssertion(that: string): string | undefined {
  const problem =
    checkExpression(that, 'condition', 'value') ??
    checkFieldTypes(that, 'condition', 'value', fieldTypesOf([]));
  return problem
    ? `${problem} Write a CEL condition, such as value.total > 0.`
    : checkRunFields(that, 'value');
}

/** The parts that rules and limits share, and the tools that one of them watches. */
export function checkTarget(
  rule: ApprovalTerms & { tool: string; action: string },
  tools: ToolDefinition[],
): { errors: FieldError[]; watched: ToolDefinition[] } {
  const { tool, action, escalate, expiresInSeconds } = rule;
  const watched = tools.filter(({ name }) => matchesGlob(tool, name));
  const names = tools.map(({ name }) => name);
  // Agents may share a list of rules, so a pattern is a slip only if its letters are the same.
  const meant =
    watched.length === 0 &&
    (meantBy(tool, names, 0) ?? (!/[*?]/.test(tool) && nearestTo(tool, names, 2)));
  const idle = (['approvers', 'quorum', 'excludeStarter', 'escalate'] as const).filter(
    (field) => action !== 'require_approval' && rule[field] !== undefined,
  );
  const errors = [
    ...errorsAt('tool', meant && `The agent has no tool "${tool}". Did you mean "${meant}"?`),
    ...idle.flatMap((field) =>
      errorsAt(
        field,
        `${action === 'confirm' ? 'Only the user' : 'Nobody'} is asked here. Remove it, or set action to require_approval.`,
      ),
    ),
    ...errorsAt(
      'escalate.afterSeconds',
      (escalate?.afterSeconds ?? 0) >= expiresInSeconds &&
        `The approval expires after ${expiresInSeconds} s. Lower this, or raise expiresInSeconds.`,
    ),
  ];
  return { errors, watched };
}

export function checkRules(rules: PolicyRule[], tools: ToolDefinition[] = []): FieldError[] {
  return rules.flatMap((rule, i) => {
    const { errors, watched } = checkTarget(rule, tools);
    const problem = checkCallExpression(rule.when, 'condition', watched);
    return under(`[${i}]`, [...errors, ...errorsAt('when', problem)]);
  });
}
