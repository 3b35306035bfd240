import type { EvalCase, FieldError, ScorerSettings } from '@belay/messages';
import { checkPath, checkSchema, errorsAt } from '@belay/rules';
import { soleNumber } from './numbers.ts';
import { wantedBy } from './scorers.ts';

export async function faultsOfScorer(scorer: ScorerSettings): Promise<FieldError[]> {
  if (scorer.type === 'schema') return checkSchema(scorer.schema);
  if (scorer.type === 'custom')
    return errorsAt(
      'module',
      typeof scorer.score !== 'function' && 'Name a module whose default export is a function.',
    );
  return 'path' in scorer ? errorsAt('path', checkPath(scorer.path)) : [];
}

function lackOf(one: EvalCase, scorer: ScorerSettings): FieldError[] {
  const { type } = scorer;
  if (type === 'trajectory')
    return errorsAt(
      'calls',
      !(scorer.calls ?? scorer.never ?? one.calls) &&
        'The scorer trajectory needs this. Give [] for none.',
    );
  if (one.error || (type !== 'exact' && type !== 'contains' && type !== 'numeric')) return [];
  const wanted = wantedBy(scorer, one);
  if (wanted === undefined) return errorsAt('expected', `The scorer ${type} needs this. Add it.`);
  if (type === 'contains')
    return errorsAt(
      'expected',
      [wanted].flat().every((part) => part === '') && 'Every output contains this. Give some text.',
    );
  const isNoNumber = type === 'numeric' && soleNumber(wanted) === undefined;
  return errorsAt(
    'expected',
    isNoNumber &&
      `The scorer numeric cannot read ${JSON.stringify(wanted)}. Write a plain number, such as 1234.5.`,
  );
}

/** A case that nothing could fail would only flatter the pass rate. */
export function faultsOfCase(one: EvalCase, scorers: ScorerSettings[]): FieldError[] {
  if (scorers.length > 0 || one.error) return scorers.flatMap((scorer) => lackOf(one, scorer));
  return errorsAt('scorers', 'Give the suite or this case at least one.');
}
