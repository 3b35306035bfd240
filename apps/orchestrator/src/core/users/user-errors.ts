import type { RunError } from '@belay/messages';

const TRY_LATER = 'The assistant is not available at the moment. Try again later.';

/** A run's own message names its models, caps and rules. */
const MESSAGES: Partial<Record<RunError['code'], string>> = {
  agent_not_found: TRY_LATER,
  tools_unavailable: TRY_LATER,
  models_unavailable: TRY_LATER,
  budget_exceeded: 'A usage limit has been reached. Try again later.',
  input_rejected: 'That message cannot be accepted. Try other words.',
  model_refused: 'The assistant cannot help with that.',
  thread_busy: 'The last message is still being answered. Wait for that, and send this one again.',
  thread_conflict: 'This conversation has changed meanwhile. Reload it, and try again.',
  timeout: 'That took too long. Try again.',
};

export const errorForUser = ({ code }: RunError): RunError => ({
  code,
  message: MESSAGES[code] ?? 'Something went wrong. Try again.',
});
