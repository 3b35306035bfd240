import { asText, canonicalJson, jsonOrUndefined } from '@belay/messages';
import type { Next, RunEnded } from '../events.ts';
import { type ActiveRun, outputOf } from '../state.ts';

/** The answer as the model wrote it, unless a contract has made something else of it. */
function changedText(said: string, output: unknown): string | undefined {
  const isSame =
    output === said || canonicalJson(jsonOrUndefined(said) ?? null) === canonicalJson(output);
  return isSame ? undefined : asText(output);
}

/** An output is also the reply to the open request. A run that its client has named goes on after it. */
export function withLastReply(run: ActiveRun, ended: RunEnded): Next[] {
  const { ending } = ended;
  const request = run.client?.request;
  if (!request || run.stopping) return [ended];
  if (ending.status === 'failed' && ending.error.code === 'model_refused')
    return [{ type: 'client.replied', finish: 'refused' }, ended];
  const answer = request.answers.at(-1);
  if (ending.status !== 'completed' || !answer) return [ended];

  const text = run.definition.output && changedText(answer.text, outputOf(ending));
  const replied: Next = {
    type: 'client.replied',
    finish: ending.truncated ? 'cut' : 'complete',
    text,
  };
  if (request.keepsOpen) return [replied];
  // The journal has the vectors already.
  return [
    replied,
    request.embeds ? { ...ended, ending: { status: 'completed', output: null } } : ended,
  ];
}
