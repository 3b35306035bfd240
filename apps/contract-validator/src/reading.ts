import {
  type Contract,
  type Processor,
  type Progress,
  type RunFacts,
  traitsOf,
} from '@belay/messages';
import { fieldsRead, tryCondition } from '@belay/rules';
import { isAssertion } from './assertions.ts';
import { tryParsing } from './read-json.ts';
import { parsed } from './transforms.ts';
import { insideWholeFence, withoutLeadingThought } from './wrappers.ts';

// When a model's text becomes a value, and whether that is JSON or the text itself.

type Schema = Record<string, unknown>;

const extracts = (processor: Processor): boolean => traitsOf(processor).effect === 'extracts';
const isOnText = (processor: Processor): boolean => traitsOf(processor).phase === 'text';

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** The types that a schema names for the whole value. It follows no `$ref`. */
function typesOf(schema: Schema): unknown[] {
  const list = (keyword: string): unknown[] => [schema[keyword] ?? []].flat();
  const values = 'const' in schema ? [schema.const] : list('enum');
  return [
    ...list('type').map((type) => (type === 'integer' ? 'number' : type)),
    ...values.map(typeOf),
    ...['anyOf', 'oneOf', 'allOf']
      .flatMap(list)
      .flatMap((part) => (typeof part === 'object' ? typesOf(part as Schema) : [])),
  ];
}

/** A schema that wants a string takes the text itself, unless that is JSON of a type that it names. */
export function readFor(schema: Schema, progress: Progress, { processors }: Contract): Progress {
  if (progress.isParsed) return progress;
  const types = typesOf(schema);
  if (!types.includes('string')) return parsed(progress);

  const given = String(progress.value);
  const isCode = processors.slice(0, progress.next).filter(isOnText).some(extracts);
  const afterThought = isCode ? undefined : withoutLeadingThought(given.trim());
  const text = isCode ? given : (afterThought ?? given).trim();
  const json = tryParsing((insideWholeFence(text) ?? text).trim());
  if (text === '' || (json && types.includes(typeOf(json.value)))) return parsed(progress);
  const stripped: Progress['stripped'] = afterThought === undefined ? [] : ['think'];
  return {
    ...progress,
    value: text,
    isParsed: true,
    stripped: [...progress.stripped, ...stripped],
  };
}

/** Without a schema, a condition may be about the text or about the JSON that it holds. */
function readForCondition(that: string, progress: Progress, run: RunFacts): Progress {
  if (fieldsRead(that, 'value', 'value').length > 0) return parsed(progress);
  if (typeof tryCondition(that, { value: progress.value, run }) === 'boolean') return progress;
  try {
    return parsed(progress);
  } catch {
    return progress;
  }
}

/** The value as the next processor needs it. A check sees what the run will give, not how it was spelled. */
export function readForProcessor(
  processor: Processor,
  progress: Progress,
  contract: Contract,
  run: RunFacts,
): Progress {
  if (progress.isParsed) return progress;
  if ('path' in processor && processor.path) return parsed(progress);
  if (processor.type === 'schema') return readFor(processor.schema, progress, contract);

  const toCome = contract.processors.slice(progress.next);
  const isJudged = isAssertion(processor) || processor.type === 'custom';
  const isFinal = progress.stage === 'output' && !toCome.some(isOnText);
  if (contract.schema && isJudged && isFinal)
    return toCome.some(extracts) ? parsed(progress) : readFor(contract.schema, progress, contract);
  return processor.type === 'assert' ? readForCondition(processor.that, progress, run) : progress;
}
