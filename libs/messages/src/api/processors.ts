import { z } from 'zod';
import { Expression, ToolName, YEAR_SECONDS } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';

export const pattern = z.string().min(1).max(4096);
export const path = z.string().min(1).max(1024).describe('A JSONPath, such as $.order.id.');
const count = z.int().nonnegative();
const message = z.string().min(1).max(1024).optional().describe("In place of Belay's own words.");

interface Traits {
  /** `text` if it works on a model's text, which is then not read as JSON before it. */
  phase: 'text' | 'value';
  /**
   * After one that `rewrites` strings, `pii.fields` also looks for the new forms of its values.
   * After one that `extracts`, the schema is of a part of the answer, so no model is held to it.
   */
  effect: 'checks' | 'rewrites' | 'unwraps' | 'extracts' | 'delegates';
  /** It is applied again once placeholders are read, since a value may be the longer. */
  limitsLength?: boolean;
}

/** What the orchestrator lends to a check of settings. Each function gives the fault, if any. */
interface SettingsChecks {
  isOutput: boolean;
  toolNames: string[];
  checkPattern(source: string | undefined): string | undefined;
  checkAssertion(that: string): string | undefined;
}

/** By the setting's name. A `path` and a `schema` are always checked, and need none. */
type Faults<Settings> = (
  settings: Settings,
  checks: SettingsChecks,
) => Record<string, string | false | undefined>;

function entry<Type extends string, const Own extends Traits, Shape extends z.ZodRawShape>(
  type: Type,
  traits: Own,
  settings: Shape,
  faults: Faults<z.output<z.ZodObject<Shape>>> = () => ({}),
) {
  const schema = closedObject({ type: z.literal(type), ...settings });
  return { type, ...traits, schema, faults: faults as Faults<unknown> };
}

const CHECK = { phase: 'value', effect: 'checks' } as const;

const PROCESSORS = [
  entry(
    'injection',
    CHECK,
    {
      patterns: z.array(pattern).max(64).default([]),
      builtIn: z.boolean().default(true),
      toolResults: z.boolean().default(false),
      message,
    },
    ({ patterns, builtIn, toolResults }, { checkPattern, isOutput }) => ({
      ...Object.fromEntries(patterns.map((source, i) => [`patterns[${i}]`, checkPattern(source)])),
      patterns:
        !builtIn && patterns.length === 0 && 'Without the built-in ones, give at least one.',
      toolResults: toolResults && isOutput && 'Set this on a processor of the input.',
    }),
  ),
  entry(
    'truncate',
    { phase: 'value', effect: 'rewrites', limitsLength: true },
    { maxCharacters: z.int().positive() },
  ),
  entry(
    'length',
    CHECK,
    { path: path.optional(), min: count.optional(), max: count.optional(), message },
    ({ min, max }) => ({
      max:
        ((min ?? max) === undefined || (min ?? 0) > (max ?? Infinity)) &&
        'Give min, max, or both with min the smaller.',
    }),
  ),
  entry(
    'regex',
    CHECK,
    { path: path.optional(), matches: pattern.optional(), forbids: pattern.optional(), message },
    ({ matches, forbids }, { checkPattern }) => ({
      matches: (matches ?? forbids) ? checkPattern(matches) : 'Give matches, forbids or both.',
      forbids: checkPattern(forbids),
    }),
  ),
  entry(
    'field',
    CHECK,
    {
      path,
      present: z.boolean().default(true),
      equals: z.unknown().optional(),
      oneOf: z.array(z.unknown()).min(1).optional(),
      message,
    },
    ({ present, equals, oneOf }) => ({
      '':
        [!present, equals !== undefined, oneOf].filter(Boolean).length > 1 &&
        'Give one of equals, oneOf and present: false.',
    }),
  ),
  entry('assert', CHECK, { that: Expression, message }, ({ that }, { checkAssertion }) => ({
    that: checkAssertion(that),
  })),
  entry('schema', CHECK, { schema: JsonObject, message }),
  entry('strip_think', { phase: 'text', effect: 'unwraps' }, {}),
  entry('strip_fence', { phase: 'text', effect: 'unwraps' }, {}),
  entry('extract_json', { phase: 'text', effect: 'unwraps' }, {}),
  entry('extract_path', { phase: 'value', effect: 'extracts' }, { path }),
  entry(
    'extract_code',
    { phase: 'text', effect: 'extracts' },
    { language: z.string().min(1).max(64).optional() },
  ),
  entry(
    'whitespace',
    { phase: 'value', effect: 'rewrites' },
    { collapse: z.boolean().default(false) },
  ),
  entry(
    'custom',
    { phase: 'value', effect: 'delegates' },
    { tool: ToolName, leaseSeconds: z.number().min(1).max(YEAR_SECONDS).default(30) },
    ({ tool }, { toolNames }) => ({
      tool:
        toolNames.includes(tool) &&
        'The model is offered this tool. Give the step a name of its own.',
    }),
  ),
];
type Entry = (typeof PROCESSORS)[number];

export const Processor = z.discriminatedUnion(
  'type',
  PROCESSORS.map(({ schema }) => schema) as [Entry['schema'], ...Entry['schema'][]],
  `Set type to one of: ${PROCESSORS.map(({ type }) => type).join(', ')}.`,
);
export type Processor = z.infer<typeof Processor>;

export type ProcessorThat<Effect extends Traits['effect']> = Extract<
  Processor,
  Pick<Extract<Entry, { effect: Effect }>, 'type'>
>;

export const traitsOf = ({ type }: Processor): Traits & { faults: Faults<Processor> } =>
  PROCESSORS.find((one) => one.type === type) as Entry;
