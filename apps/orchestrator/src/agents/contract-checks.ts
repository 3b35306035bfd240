import {
  type Contract,
  type FieldError,
  type Stage,
  type ToolDefinition,
  traitsOf,
} from '@belay/messages';
import {
  type Allowance,
  checkAssertion,
  checkPath,
  checkPattern,
  checkSchema,
  errorsAt,
  under,
} from '@belay/rules';

export async function checkContractDefinition(
  stage: Stage,
  contract: Contract | undefined,
  tools: ToolDefinition[],
  allowance?: Allowance,
): Promise<FieldError[]> {
  if (!contract) return [];
  const { schema, processors } = contract;
  const errors = [
    ...errorsAt(
      'schema',
      !schema && processors.length === 0 && 'Give a schema, processors or both.',
    ),
    ...(schema ? under('schema', await checkSchema(schema, allowance)) : []),
  ];
  const toolNames = tools.map(({ name }) => name);
  const checks = { isOutput: stage === 'output', toolNames, checkPattern, checkAssertion };
  for (const [i, processor] of processors.entries()) {
    const faults = Object.entries(traitsOf(processor).faults(processor, checks));
    const ofSchema = 'schema' in processor ? await checkSchema(processor.schema, allowance) : [];
    errors.push(
      ...under(`processors[${i}]`, [
        ...errorsAt('path', 'path' in processor && checkPath(processor.path)),
        ...under('schema', ofSchema),
        ...faults.flatMap(([setting, fault]) => errorsAt(setting, fault)),
      ]),
    );
  }
  return under(stage, errors);
}
