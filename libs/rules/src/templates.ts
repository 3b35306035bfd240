import { asText, isJsonObject, MAX_JSON_DEPTH, messageOf, suggest } from '@belay/messages';
import { movable } from './allowance.ts';
import { fieldsRead } from './cel-fields.ts';
import { attempt, checkExpression, syntaxOf } from './cel.ts';

// A workflow's templates: JSON whose strings may hold `{{ CEL }}`. What fills one is never read as one.

/** Braces and strings of its own do not end it. */
function endOfExpression(text: string, from: number): number {
  let depth = 0;
  let quote = '';
  for (let at = from; at < text.length; at++) {
    const character = text[at] as string;
    if (quote && character === '\\') at++;
    else if (quote) quote = character === quote ? '' : quote;
    else if (character === '"' || character === "'") quote = character;
    else if (depth === 0 && text.startsWith('}}', at)) return at;
    else depth += Number(character === '{') - Number(character === '}');
  }
  // It is faulty, and the check should say how.
  return text.lastIndexOf('}}') >= from ? text.lastIndexOf('}}') : -1;
}

/** Text and expressions by turns, with text at both ends. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let at = 0; ;) {
    const start = text.indexOf('{{', at);
    const end = start < 0 ? -1 : endOfExpression(text, start + 2);
    if (end < 0) return [...pieces, text.slice(at)];
    pieces.push(text.slice(at, start), text.slice(start + 2, end).trim());
    at = end + 2;
  }
}

export function expressionsIn(template: unknown): string[] {
  if (typeof template === 'string') return piecesOf(template).filter((_piece, i) => i % 2 === 1);
  if (typeof template !== 'object' || template === null) return [];
  return Object.values(template).flatMap(expressionsIn);
}

/** What was meant as an expression, and is none. */
export function faultOfTemplate(template: unknown): string | undefined {
  if (typeof template === 'string')
    return piecesOf(template).at(-1)?.includes('{{')
      ? 'A {{ is never closed. Close it, or write {{ "{{" }} for the braces themselves.'
      : undefined;
  if (typeof template !== 'object' || template === null) return undefined;
  const unquoted = Object.entries(template).find(
    ([key, value]) => value === null && /^\{.*\}$/s.test(key),
  );
  if (unquoted) return `YAML reads this as a map. Put it in quotes: '{${unquoted[0]}}'`;
  return Object.values(template).map(faultOfTemplate).find(Boolean);
}

function asJson(value: unknown, depth = 0): unknown {
  if (depth > MAX_JSON_DEPTH) throw new Error(`It nests over ${MAX_JSON_DEPTH} deep.`);
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
  if (value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value))
    return value;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map((item) => asJson(item, depth + 1));
  // Only an instance of a class has a prototype with one of its own.
  if (
    !isJsonObject(value) ||
    Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype)
  )
    throw new Error('It gives a value that JSON cannot hold.');
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, asJson(item, depth + 1)]),
  );
}

/** @public A thread finds it by its name. */
export const tryStep = movable(
  [import.meta.url, 'tryStep'],
  (expression: string, variables: object): { value?: unknown; fault?: string } => {
    const { value, fault } = attempt(expression, variables, 'step');
    try {
      return fault ? { fault: `${expression}: ${fault}` } : { value: asJson(value) };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  },
  (why) => ({ fault: `${why}.` }),
);

/** Throws if it cannot be evaluated. */
export function evaluateStep(expression: string, variables: object): unknown {
  // A time limit is worked out from the size of the variables, so it gets only those that it may name.
  const named = Object.entries(variables).filter(([name]) => expression.includes(name));
  const { value, fault } = tryStep(expression, Object.fromEntries(named));
  if (fault) throw new Error(fault);
  return value;
}

/** A string that is one expression gives that value, of whatever type. Any other stays a string. */
export function fillTemplate(template: unknown, variables: object): unknown {
  if (Array.isArray(template)) return template.map((item) => fillTemplate(item, variables));
  if (isJsonObject(template))
    return Object.fromEntries(
      Object.entries(template).map(([key, item]) => [key, fillTemplate(item, variables)]),
    );
  if (typeof template !== 'string') return template;
  const pieces = piecesOf(template).map((piece, i) =>
    i % 2 === 1 ? evaluateStep(piece, variables) : piece,
  );
  const isWhole = pieces.length === 3 && pieces[0] === '' && pieces[2] === '';
  return isWhole ? pieces[1] : pieces.map(asText).join('');
}

/** `scope` has the variables that it may name, each with its fields where those are known. */
export function checkStepExpression(
  expression: string,
  gives: 'condition' | 'anything',
  scope: Record<string, string[] | undefined>,
): string | undefined {
  const problem = checkExpression(expression, gives, 'step');
  if (problem) return `${expression}: ${problem}`;
  const { nodes, bound } = syntaxOf(expression, 'step');
  const named = nodes.filter(({ op, args }) => op === 'id' && !bound.includes(args));
  const absent = ['item', 'index', 'results', 'error'].find(
    (name) => !(name in scope) && named.some(({ args }) => args === name),
  );
  if (absent) return `There is no "${absent}" here. Use one of: ${Object.keys(scope).join(', ')}.`;
  for (const [name, fields] of Object.entries(scope)) {
    const unknown = fields && fieldsRead(expression, name, 'step').find((f) => !fields.includes(f));
    if (fields && unknown)
      return `There is no ${name}.${unknown} here. ${suggest(unknown, fields)}`;
  }
  return undefined;
}
