// Never run. These methods take their types from their routes.
import { expectTypeOf } from 'expect-type';
import type { Belay, Budget, Run } from '../src/index.ts';

declare const belay: Belay;
declare const run: Run;

expectTypeOf(belay.cancel(run)).resolves.toEqualTypeOf<Run>();
expectTypeOf(belay.budget('team', { user: 'ann' })).resolves.toEqualTypeOf<Budget>();
// @ts-expect-error A budget needs its definition.
void belay.saveBudget('team');
// @ts-expect-error The query has no such key.
void belay.budgets({ limt: 1 });
