import { refuse } from '../checks.ts';

const EXPRESSION = Symbol('expression');

/** Stands for a value that exists only in a run. Read its fields, or put it in a template string. */
export type Ref<Value = unknown> = {
  readonly [EXPRESSION]: { value: Value };
} & (Value extends object
  ? Value extends (infer Item)[]
    ? { readonly [index: number]: Ref<Item> }
    : { readonly [Key in keyof Value]-?: Ref<Value[Key]> }
  : unknown);

/** A value in which any part may be a Ref. */
export type Given<Value> =
  | { readonly [EXPRESSION]: { value: Value } }
  | (Value extends object ? { [Key in keyof Value]: Given<Value[Key]> } : Value);

/** What it will be in a run. */
export type ValueOf<Part> = Part extends { readonly [EXPRESSION]: { value: infer Value } }
  ? Value
  : Part extends object
    ? { -readonly [Key in keyof Part]: ValueOf<Part[Key]> }
    : Part;

const NO_VALUE_YET =
  'It has a value only in a run. Compute with cel`...`, or join text in a template string.';

export const CANNOT_BE_TESTED =
  'It has a value only in a run, so if, ?:, && and === cannot test it. Use flow.branch.';

/** Words that CEL does not take after a dot. */
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

function accessor(key: string): string {
  if (/^\d+$/.test(key)) return `[${key}]`;
  return /^[A-Za-z_]\w*$/.test(key) && !RESERVED.test(key) ? `.${key}` : `[${literal(key)}]`;
}

function literal(value: unknown): string {
  const text = expressionOf(value);
  if (text !== undefined) return text;
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'string' && /\{\{ (steps\.|input|previous|\()/.test(value))
    refuse(
      'cel',
      'A template string is not filled in here. Join its parts with + in the expression.',
    );
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const fields = Object.entries(value).map(([key, one]) => `${literal(key)}: ${literal(one)}`);
  return `{ ${fields.join(', ')} }`;
}

/** A value that a workflow's function has read. */
interface Read {
  expression: string;
  /** The last step of a list is its value, with no expression to say so. */
  kind: 'step' | 'expression';
  isTouched: boolean;
}

/** Those of the workflow that is being written. */
let reads: Read[] | undefined;

/**
 * To JavaScript a Ref is an object, so `if (approved)` always holds, and no proxy can see that. What
 * shows is a value that was read and is in no step.
 */
export function usingAllReads<Written>(write: () => Written): Written {
  const outer = reads;
  const own: Read[] = (reads = []);
  try {
    const written = write();
    const text = JSON.stringify(written);
    const unused = own.find(
      ({ expression, kind, isTouched }) =>
        !isTouched ||
        (kind === 'expression' && !text.includes(JSON.stringify(expression).slice(1, -1))),
    );
    return unused
      ? refuse(unused.expression, `It is read, and used in no step. ${CANNOT_BE_TESTED}`)
      : written;
  } finally {
    reads = outer;
  }
}

/** With a `kind` of read, the workflow must use it in a step. */
export function refTo<Value>(expression: string, kind: Read['kind'] | false = false): Ref<Value> {
  const template = (): string => `{{ ${expression} }}`;
  const read = kind && { expression, kind, isTouched: false };
  if (read) reads?.push(read);
  return new Proxy({} as Ref<Value>, {
    get(_none, key) {
      if (read) read.isTouched = true;
      if (key === EXPRESSION) return expression;
      if (key === 'toJSON') return template;
      if (key === Symbol.toPrimitive)
        return (hint: string) =>
          hint === 'string' ? template() : refuse(expression, NO_VALUE_YET);
      return typeof key === 'string' ? refTo(expression + accessor(key), 'expression') : undefined;
    },
    ownKeys: () => refuse(expression, 'Its fields are known only in a run. Name each one.'),
  });
}

export const expressionOf = (value: unknown): string | undefined =>
  (value as { [EXPRESSION]?: string } | null | undefined)?.[EXPRESSION];

export const templateOf = (given: unknown): unknown => JSON.parse(JSON.stringify(given) ?? 'null');

/** A CEL expression, as in cel`${order.amount} > 500`. What is put into it stays a value. */
export function cel<Value = boolean>(text: TemplateStringsArray, ...values: unknown[]): Ref<Value> {
  return refTo(`(${String.raw(text, ...values.map(literal))})`, 'expression');
}
