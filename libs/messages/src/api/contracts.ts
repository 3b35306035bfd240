import { z } from 'zod';
import { isJsonObject } from '../json.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { path, pattern, Processor } from './processors.ts';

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
  mode: z
    .enum(['placeholder', 'mask', 'hash'])
    .default('placeholder')
    .describe(
      '`placeholder` is restored for tools. `mask` gives `[EMAIL]`, and `hash` a keyed hash that is the same in all runs of the agent. Neither is restored.',
    ),
  kinds: z.array(PiiKind).default(PiiKind.options).describe('The kinds to look for.'),
  fields: z
    .array(path)
    .max(64)
    .default([])
    .describe(
      'JSONPaths into the input and each result, such as `$..name`. What they select is replaced too.',
    ),
  regions: z
    .array(z.string().toUpperCase())
    .max(16)
    .default(['US', 'GB', 'DE', 'FR'])
    .describe('The countries whose phone numbers are found without a country code.'),
  allow: z
    .array(pattern)
    .max(64)
    .default([])
    .describe('RE2 patterns. A finding that one matches whole is left alone.'),
  restore: z
    .enum(['input', 'all', 'none'])
    .optional()
    .describe(
      'What the output and live text give back: `input`, which is the default, `all` or `none`.',
    ),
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
