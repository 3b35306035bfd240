import { z } from 'zod';
import { isJsonObject } from '../json.ts';
import { Expression, ToolName, YEAR_SECONDS } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';

const pattern = z.string().min(1).max(4096);
const path = z.string().min(1).max(1024).describe('A JSONPath, such as $.order.id.');
const count = z.int().nonnegative();
const message = z.string().min(1).max(1024).optional().describe("In place of Belay's own words.");

const type = <Name extends string>(name: Name): { type: z.ZodLiteral<Name> } => ({
  type: z.literal(name),
});

const PROCESSORS = [
  closedObject({
    ...type('injection'),
    patterns: z.array(pattern).max(64).default([]),
    builtIn: z.boolean().default(true),
    toolResults: z.boolean().default(false),
    message,
  }),
  closedObject({ ...type('truncate'), maxCharacters: z.int().positive() }),
  closedObject({
    ...type('length'),
    path: path.optional(),
    min: count.optional(),
    max: count.optional(),
    message,
  }),
  closedObject({
    ...type('regex'),
    path: path.optional(),
    matches: pattern.optional(),
    forbids: pattern.optional(),
    message,
  }),
  closedObject({
    ...type('field'),
    path,
    present: z.boolean().default(true),
    equals: z.unknown().optional(),
    oneOf: z.array(z.unknown()).min(1).optional(),
    message,
  }),
  closedObject({ ...type('assert'), that: Expression, message }),
  closedObject({ ...type('schema'), schema: JsonObject, message }),
  closedObject(type('strip_think')),
  closedObject(type('strip_fence')),
  closedObject(type('extract_json')),
  closedObject({ ...type('extract_path'), path }),
  closedObject({ ...type('extract_code'), language: z.string().min(1).max(64).optional() }),
  closedObject({ ...type('whitespace'), collapse: z.boolean().default(false) }),
  closedObject({
    ...type('custom'),
    tool: ToolName,
    leaseSeconds: z.number().min(1).max(YEAR_SECONDS).default(30),
  }),
] as const;

export const Processor = z.discriminatedUnion(
  'type',
  PROCESSORS,
  `Set type to one of: ${PROCESSORS.map(({ shape }) => shape.type.value).join(', ')}.`,
);
export type Processor = z.infer<typeof Processor>;

export const contractFields = {
  schema: JsonObject.optional(),
  processors: z.array(Processor).max(64).default([]),
};
export const Contract = closedObject(contractFields);
export type Contract = z.infer<typeof Contract>;

export const Stage = z.enum(['input', 'output']);
export type Stage = z.infer<typeof Stage>;

/** What a worker answers for a custom step. */
export const StepResult = z.discriminatedUnion(
  'action',
  [
    closedObject({ action: z.literal('pass') }),
    closedObject({ action: z.literal('reject'), message: z.string().min(1) }),
    closedObject({
      action: z.literal('transform'),
      value: z.unknown().refine((value) => value !== undefined),
    }),
  ],
  'Set action to pass, reject or transform.',
);
export type StepResult = z.infer<typeof StepResult>;

export const PiiKind = z.enum(['email', 'phone', 'card', 'iban', 'ssn', 'ip']);
export type PiiKind = z.infer<typeof PiiKind>;

export const Pii = closedObject({
  mode: z.enum(['placeholder', 'mask', 'hash']).default('placeholder'),
  kinds: z.array(PiiKind).default(PiiKind.options),
  fields: z.array(path).max(64).default([]),
  regions: z.array(z.string().toUpperCase()).max(16).default(['US', 'GB', 'DE', 'FR']),
  allow: z.array(pattern).max(64).default([]),
  restore: z
    .enum(['input', 'all', 'none'])
    .optional()
    .describe("What a run's output and live text give back. Default: input."),
});
export type Pii = z.infer<typeof Pii>;

export const PiiSwitch = z
  .preprocess((given: boolean | z.input<typeof Pii> | undefined, context) => {
    if (given === undefined || isJsonObject(given)) return given;
    if (typeof given !== 'boolean')
      context.addIssue('Give true or false, without quotes, or an object of settings.');
    return given === true ? {} : undefined;
  }, Pii.optional())
  .describe('Or true, for the defaults.');

/** The tool that a model is offered once a result has reached it as an excerpt. */
export const READ_RESULT = 'belay_read_result';
