import { asText, canonicalJson, type FieldError, formatPath, traitsOf } from '@belay/messages';
import type { Processor, ProcessorThat, RunFacts } from '@belay/messages';
import {
  bounded,
  errorsAt,
  findInjection,
  linearPattern,
  select,
  tryCondition,
  type Validate,
} from '@belay/rules';

type Assertion = ProcessorThat<'checks'>;

/** One for each schema of a contract. */
export type Validators = Map<object | undefined, Validate>;

const MAX_ERRORS = 20;

export const isAssertion = (processor: Processor): processor is Assertion =>
  traitsOf(processor).effect === 'checks';

/** Null is no text, and must not pass for the four letters of its name. */
const textOf = (value: unknown): string => asText(value ?? '');

/** Checks each value that the path selects, or else the whole. A path that selects nothing fails. */
function each(
  root: unknown,
  path: string | undefined,
  faultOf: (value: unknown) => string | false,
): FieldError[] {
  const selected = path ? select(root, path) : [{ value: root, path: [] }];
  if (selected.length === 0) return errorsAt(path ?? '', 'Required. Add it.');
  return bounded(root, () =>
    selected.flatMap(({ value, path }) => errorsAt(formatPath(path), faultOf(value))),
  );
}

function lengthFault(
  { min = 0, max = Infinity }: Processor & { type: 'length' },
  value: unknown,
): string | false {
  const [length, unit] = Array.isArray(value)
    ? [value.length, 'items']
    : [textOf(value).replace(/[\u{10000}-\u{10ffff}]/gu, '.').length, 'characters'];
  if (length < min) return `It has ${length} ${unit}. Give at least ${min}.`;
  return length > max && `It has ${length} ${unit}. Give at most ${max}.`;
}

function regexFault(
  { matches, forbids }: Processor & { type: 'regex' },
  text: string,
): string | false {
  if (matches && !linearPattern(matches).test(text)) return `Must match the pattern ${matches}`;
  return (
    forbids !== undefined &&
    linearPattern(forbids).test(text) &&
    `Must not match the pattern ${forbids}`
  );
}

function fieldErrors(
  { path, present, equals, oneOf }: Processor & { type: 'field' },
  root: unknown,
): FieldError[] {
  if (!present)
    return select(root, path).flatMap((found) =>
      errorsAt(formatPath(found.path), 'Not allowed here. Remove it.'),
    );
  const wanted = new Set((equals === undefined ? oneOf : [equals])?.map(canonicalJson));
  const fault = `Must be ${[...wanted].join(' or ').slice(0, 300)}.`;
  return each(root, path, (value) => wanted.size > 0 && !wanted.has(canonicalJson(value)) && fault);
}

function faultsOf(
  assertion: Assertion,
  value: unknown,
  run: RunFacts,
  validators: Validators,
): FieldError[] {
  switch (assertion.type) {
    case 'injection': {
      const found = findInjection(asText(value), assertion);
      return errorsAt('', found && `It looks like a prompt injection: ${found}.`);
    }
    case 'length':
      return each(value, assertion.path, (part) => lengthFault(assertion, part));
    case 'regex':
      return each(value, assertion.path, (part) => regexFault(assertion, textOf(part)));
    case 'field':
      return fieldErrors(assertion, value);
    case 'assert': {
      const holds = tryCondition(assertion.that, { value, run });
      const note = holds === false ? '' : ' (which could not be evaluated)';
      return errorsAt('', holds !== true && `Must meet: ${assertion.that}${note}`);
    }
    case 'schema':
      return (validators.get(assertion.schema) as Validate)(value);
  }
}

export function errorsOf(
  assertion: Assertion,
  value: unknown,
  run: RunFacts,
  validators: Validators,
): FieldError[] {
  const errors = faultsOf(assertion, value, run, validators).slice(0, MAX_ERRORS);
  const { message } = assertion;
  return message && errors[0] ? [{ path: errors[0].path, message }] : errors;
}
