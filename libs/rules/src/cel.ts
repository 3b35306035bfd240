import { messageOf, type RunFacts } from '@belay/messages';
import { Environment, type ParseResult } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { linearPattern } from './linear-pattern.ts';

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

const environment = new Environment({ homogeneousAggregateLiterals: false })
  .registerVariable('args', 'map')
  .registerVariable('run', 'map')
  .registerFunction('string.matchesInLinearTime(string): bool', (text: string, pattern: string) =>
    linearPattern(pattern).test(text),
  );
// To CEL every JSON number is a double and `1` is an int, and it would not add the two.
for (const [operator, apply] of Object.entries(ARITHMETIC)) {
  for (const operands of [`double ${operator} int`, `int ${operator} double`]) {
    environment.registerOperator(`${operands}: double`, (a: number | bigint, b: number | bigint) =>
      apply(Number(a), Number(b)),
    );
  }
}

/** The library's `matches` backtracks and cannot be replaced, so calls are pointed at ours. */
function redirectMatches(node: unknown): void {
  if (Array.isArray(node)) return node.forEach(redirectMatches);
  const { op, args } = (node ?? {}) as { op?: string; args?: unknown };
  if (op === 'rcall' && Array.isArray(args) && args[0] === 'matches') {
    args[0] = 'matchesInLinearTime';
    const [pattern] = args[2] as { op: string; args: unknown }[];
    // A pattern that cannot run is then refused when the rule is saved.
    if (pattern?.op === 'value') linearPattern(String(pattern.args));
  }
  if (op) redirectMatches(args);
}

const programs = new LRUCache<string, ParseResult>({
  max: 5000,
  memoMethod(expression) {
    const program = environment.parse(expression);
    redirectMatches(program.ast);
    return program;
  },
});

const summaryOf = (error: unknown): string =>
  (error as { summary?: string }).summary ?? messageOf(error);

const WANTED = {
  condition: { types: /^(bool|dyn)$/, name: 'true or false' },
  number: { types: /^(u?int|double|dyn)$/, name: 'a number' },
  key: {
    types: /^(string|u?int|double|bool|dyn|list.*)$/,
    name: 'a string, a number or a list of them',
  },
};

/** What is wrong with an expression, if anything. */
export function checkExpression(
  expression: string,
  gives: keyof typeof WANTED = 'condition',
): string | undefined {
  try {
    const { valid, type = '', error } = programs.memo(expression).check();
    if (!valid) throw error;
    return WANTED[gives].types.test(type)
      ? undefined
      : `It gives a ${type}, not ${WANTED[gives].name}.`;
  } catch (error) {
    return `${summaryOf(error)}.`;
  }
}

interface Variables {
  args: Record<string, unknown>;
  run: RunFacts;
}

function valueOf(expression: string, variables: Variables): unknown {
  try {
    return programs.memo(expression)(variables);
  } catch {
    // The library's reason may quote the run's context, which must never reach a model.
    return undefined;
  }
}

// Each is undefined when the expression cannot be evaluated, or gives something else.

export function evaluate(expression: string, variables: Variables): boolean | undefined {
  const value = valueOf(expression, variables);
  return typeof value === 'boolean' ? value : undefined;
}

export function numberOf(expression: string, variables: Variables): number | undefined {
  const value = valueOf(expression, variables);
  const number = typeof value === 'bigint' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** The order 17 and the order "17" are one key, so a model cannot pass a limit by its spelling. */
export function keyOf(expression: string, variables: Variables): string | undefined {
  const parts = [valueOf(expression, variables)].flat();
  const isPlain = (part: unknown): boolean =>
    ['string', 'number', 'bigint', 'boolean'].includes(typeof part);
  return parts.length > 0 && parts.every(isPlain) ? JSON.stringify(parts.map(String)) : undefined;
}
