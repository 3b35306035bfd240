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

/** What is wrong with a condition, if anything. */
export function checkExpression(expression: string): string | undefined {
  try {
    const { valid, type, error } = programs.memo(expression).check();
    if (!valid) throw error;
    return type === 'bool' || type === 'dyn' ? undefined : `It gives a ${type}, not true or false.`;
  } catch (error) {
    return `${summaryOf(error)}.`;
  }
}

/** Undefined when it cannot be evaluated. */
export function evaluate(
  expression: string,
  variables: { args: Record<string, unknown>; run: RunFacts },
): boolean | undefined {
  try {
    const value: unknown = programs.memo(expression)(variables);
    return typeof value === 'boolean' ? value : undefined;
  } catch {
    // The library's reason may quote the run's context, which must never reach a model.
    return undefined;
  }
}
