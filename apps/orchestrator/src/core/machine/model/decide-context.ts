import { asText, type ToolFinished } from '@belay/messages';
import { present } from '../../runs/presenting.ts';
import { failureOf, rulingOn } from '../contract/decide-contract.ts';
import type { Next } from '../events.ts';
import { advance } from '../evolve-steps.ts';
import { askModel, end, fail } from '../moves.ts';
import type { ActiveRun } from '../state.ts';

/** A prompt is never sent without one of its blocks. */
export function onBlockFinished(run: ActiveRun, reply: ToolFinished, now: number): Next[] {
  const { step, stopping } = run;
  if (step.at !== 'block' || step.id !== reply.id) return [];
  const ruling = rulingOn(reply.outcome);
  if (stopping) return [{ ...end(stopping), ruling }];

  const { name, from } = step;
  const { outcome, activeMs } = reply;
  if (outcome.kind !== 'succeeded')
    return [
      {
        ...fail('context_failed', `The context block ${name} failed. ${failureOf(run, outcome)}`),
        ruling,
      },
    ];
  const { told, vault, isExcerpt } = present(run, { result: outcome.result }, { ref: name });
  if (isExcerpt) {
    const message = `The context block ${name} is too long. Shorten it, or raise toolResults.maxCharacters.`;
    return [fail('context_failed', message)];
  }
  const text = told ?? asText(outcome.result);
  const event = { type: 'context.returned', name, text, vault, activeMs } as const;
  return [event, askModel(advance(run, event, now), from)];
}
