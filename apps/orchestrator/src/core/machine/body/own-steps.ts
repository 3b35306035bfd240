import type { ActiveRun } from '../state.ts';
import type { Arguments } from '../tools/verdicts.ts';

// A body's own steps are all calls of one tool. Their arguments describe the step, and hold nothing that it acts on.

export const isOwnStep = ({ definition }: ActiveRun, tool: string): boolean =>
  tool === definition.body?.stepTool;

export const traitsOfStep = ({
  idempotent,
  readOnly,
}: Arguments): Record<'idempotent' | 'readOnly', boolean> => ({
  idempotent: idempotent === true,
  readOnly: readOnly === true,
});

export const isReadingStep = (run: ActiveRun, tool: string, args: object): boolean =>
  isOwnStep(run, tool) && traitsOfStep(args as Arguments).readOnly;

/**
 * What makes a call the same as one of another run. For a step that is its name and its run's input,
 * and not its number, since lanes may come to their steps in another order.
 */
export function identityOf(run: ActiveRun, tool: string, args: unknown): unknown {
  if (!isOwnStep(run, tool)) return args;
  const { name, nth = 0 } = args as Arguments;
  return [name, nth, run.body?.inputDigest];
}
