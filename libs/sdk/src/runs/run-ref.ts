import { newRunId } from '@belay/messages';
import { refuse } from '../checks.ts';

/** A run, or its id. */
export type RunRef = string | { id: string };

export function idOf(run: RunRef): string {
  const id = typeof run === 'string' ? run : run?.id;
  return id || refuse('run', 'Give a run or its id. If it comes from start(), await that.');
}

/** So that a retry starts no second run. */
export function withRunId<Request extends { id?: string }>(
  request: Request,
): Request & { id: string } {
  return { ...request, id: request.id ?? newRunId(Date.now(), crypto.randomUUID()) };
}
