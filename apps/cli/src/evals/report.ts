import type { CaseResult, Experiment, VariantSummary } from '@belay/messages';
import { counted, duration } from '../terminal/formats.ts';
import { type Columns, printFacts, printTable } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine, styled } from '../terminal/text.ts';
import { hasPassed } from './baseline.ts';

const MAX_SHOWN_FAILURES = 20;

export const percentOf = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

export const faultsOf = ({ scores }: CaseResult): string[] =>
  scores.flatMap(({ scorer, passed, detail }) =>
    passed ? [] : `${scorer}: ${detail ?? 'failed'}`,
  );

function scorerColumns(results: CaseResult[]): Columns<VariantSummary> {
  const all = results.flatMap(({ variant, scores }) =>
    scores.map((score) => ({ ...score, variant })),
  );
  const columnOf =
    (scorer: string) =>
    ({ name }: VariantSummary) => {
      const own = all.filter((score) => score.scorer === scorer && score.variant === name);
      return own.length > 0 ? `${own.filter(({ passed }) => passed).length}/${own.length}` : '';
    };
  const names = new Set(all.map(({ scorer }) => scorer).filter((name) => name !== 'run'));
  return Object.fromEntries([...names].map((name) => [`>${oneLine(name)} ✓`, columnOf(name)]));
}

export function printExperiment(
  terminal: Terminal,
  experiment: Experiment,
  hasRegressed: (result: CaseResult) => boolean = () => false,
): void {
  const { id, results, variants, costUsd } = experiment;
  const failed = results
    .filter((one) => !hasPassed(one))
    .sort((a, b) => Number(hasRegressed(b)) - Number(hasRegressed(a)));
  for (const result of failed.slice(0, MAX_SHOWN_FAILURES)) {
    const word = hasRegressed(result) ? 'Regressed' : 'Failed';
    terminal.print(styled('red', word), oneLine(` ${result.case} (${result.variant})`));
    printFacts(terminal, { '  why': faultsOf(result), '  run': result.runId });
  }
  if (failed.length > MAX_SHOWN_FAILURES)
    terminal.print(`${failed.length - MAX_SHOWN_FAILURES} more failed.`);
  if (failed.length > 0) terminal.print();
  printTable(terminal, variants, {
    variant: ({ name }) => name,
    '>passed': ({ passed, cases }) => `${passed}/${cases}`,
    '>rate': ({ passed, cases }) => percentOf(passed / cases),
    '>95% interval': ({ interval }) => interval.map(percentOf).join(' to '),
    '>cost': (variant) => `$${variant.costUsd}`,
    '>median': ({ medianMs }) => duration(medianMs),
    ...scorerColumns(results),
  });
  terminal.print(`\n${id}: ${counted(results.length, 'run')} for $${costUsd}.`);
}
