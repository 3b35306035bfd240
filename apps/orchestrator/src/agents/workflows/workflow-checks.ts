import {
  type AgentDefinition,
  type FieldError,
  isJsonObject,
  listsIn,
  suggest,
  type WorkflowStep,
} from '@belay/messages';
import {
  type Allowance,
  checkSchema,
  checkStepExpression,
  errorsAt,
  expressionsIn,
  faultOfTemplate,
  under,
  validateAgainst,
} from '@belay/rules';

/** The variables at one place, as `Notes.variablesAt` will give them. */
type Scope = Record<string, string[] | undefined> & { steps: string[] };

const OUTERMOST: Scope = {
  input: undefined,
  previous: undefined,
  steps: [],
  run: ['id', 'user', 'labels'],
};
const ERROR = { error: ['step', 'code', 'message'] };

const after = (scope: Scope, steps: WorkflowStep[] = []): Scope => ({
  ...scope,
  steps: [...scope.steps, ...steps.flatMap(({ id }) => id ?? [])],
});

function scopeIn(step: WorkflowStep, list: string, scope: Scope): Scope {
  if (list === 'fallback') return { ...scope, ...ERROR };
  if (step.map !== undefined) return { ...scope, item: undefined, index: undefined };
  return step.loop ? { ...scope, index: undefined } : scope;
}

const isOneExpression = (template: unknown): boolean =>
  typeof template === 'string' &&
  /^\{\{.*\}\}$/s.test(template) &&
  expressionsIn(template).length === 1;

function checkExpressions(step: WorkflowStep, scope: Scope): FieldError[] {
  const template = (path: string, given: unknown, within = scope): FieldError[] => [
    ...errorsAt(path, faultOfTemplate(given)),
    ...expressionsIn(given).flatMap((one) =>
      errorsAt(path, checkStepExpression(one, 'anything', within)),
    ),
  ];
  const condition = (path: string, given: string | undefined, within = scope): FieldError[] =>
    errorsAt(
      path,
      given?.trim().startsWith('{{')
        ? 'A condition is plain CEL. Remove the braces.'
        : given && checkStepExpression(given, 'condition', within),
    );
  const results = step.parallel && Object.keys(step.parallel);
  return [
    ...(['input', 'arguments', 'ask', 'sleep', 'value', 'choose', 'map'] as const).flatMap((key) =>
      template(key, step[key]),
    ),
    ...template('merge', step.merge, { ...scope, results }),
    ...condition('until', step.until, after(scopeIn(step, 'steps', scope), step.steps)),
    ...(step.branch ?? []).flatMap(({ when }, i, all) => [
      ...condition(`branch[${i}].when`, when),
      ...errorsAt(
        `branch[${i}].when`,
        !when &&
          i < all.length - 1 &&
          'The branches after this one could never run. Add it, or put this one last.',
      ),
    ]),
    ...errorsAt(
      'map',
      step.map !== undefined &&
        !Array.isArray(step.map) &&
        !isOneExpression(step.map) &&
        'Give a list, or one expression such as "{{ input.orders }}".',
    ),
    ...errorsAt(
      'sleep',
      typeof step.sleep === 'string' &&
        !isOneExpression(step.sleep) &&
        'Give seconds as a number, or one expression such as "{{ input.seconds }}".',
    ),
  ];
}

async function checkTool(
  { tool: name, arguments: args = {} }: WorkflowStep,
  { tools }: AgentDefinition,
  allowance?: Allowance,
): Promise<FieldError[]> {
  if (name === undefined) return [];
  const tool = tools.find((one) => one.name === name);
  if (!tool) {
    const hint = suggest(
      name,
      tools.map((one) => one.name),
    );
    return errorsAt('tool', `Declare it under tools. ${hint}`);
  }
  if (isOneExpression(args) || (await checkSchema(tool.inputSchema, allowance)).length > 0)
    return [];
  if (!isJsonObject(args)) return errorsAt('arguments', 'Give an object, or one expression.');
  // What an expression gives is known only in a run.
  const computed = Object.keys(args).filter((key) => expressionsIn(args[key]).length > 0);
  const errors = await validateAgainst(tool.inputSchema, args, allowance);
  const isSure = ({ path }: FieldError): boolean =>
    computed.length === 0 || (path !== '' && !computed.includes(path.split(/[.[]/)[0] ?? ''));
  return under('arguments', errors.filter(isSure));
}

async function checkList(
  steps: WorkflowStep[],
  outer: Scope,
  workflow: AgentDefinition,
  allowance?: Allowance,
): Promise<FieldError[]> {
  const errors: FieldError[] = [];
  for (const [i, step] of steps.entries()) {
    const scope = after(outer, steps.slice(0, i));
    const own = [
      ...errorsAt(
        'id',
        scope.steps.includes(step.id ?? '') && 'An earlier step has it. Rename one.',
      ),
      ...errorsAt(
        'choose',
        step.choose &&
          workflow.models.length === 0 &&
          'A model must choose. Give the workflow models.',
      ),
      ...checkExpressions(step, scope),
      ...(await checkTool(step, workflow, allowance)),
      ...(step.schema ? under('schema', await checkSchema(step.schema, allowance)) : []),
    ];
    for (const [list, inner] of listsIn(step))
      own.push(
        ...under(list, await checkList(inner, scopeIn(step, list, scope), workflow, allowance)),
      );
    errors.push(...under(`[${i}]`, own));
  }
  return errors;
}

/** Undefined where its schema leaves them open. */
function fieldsOfInput({ input }: AgentDefinition): string[] | undefined {
  const { properties, required, ...rest } = input?.schema ?? {};
  const isOpen = [
    'additionalProperties',
    'patternProperties',
    'allOf',
    'anyOf',
    'oneOf',
    '$ref',
    'then',
  ].some((keyword) => rest[keyword]);
  if (!isJsonObject(properties) || isOpen || input?.processors.length) return undefined;
  return [...Object.keys(properties), ...(Array.isArray(required) ? required : [])];
}

export async function checkWorkflow(
  workflow: AgentDefinition,
  allowance?: Allowance,
): Promise<FieldError[]> {
  const { steps = [], onFailure = [] } = workflow;
  const outermost = { ...OUTERMOST, input: fieldsOfInput(workflow) };
  const onFailing = { ...after(outermost, steps), ...ERROR };
  return [
    ...under('steps', await checkList(steps, outermost, workflow, allowance)),
    ...under('onFailure', await checkList(onFailure, onFailing, workflow, allowance)),
  ];
}
