import type {
  ImportedMessage,
  ThreadGranted,
  ThreadRefused,
  TranscriptEntry,
} from '@belay/messages';
import type { Vault } from '@belay/pii';
import { maskAnswer } from '../../runs/presenting.ts';
import type { Next } from '../events.ts';
import { end, fail } from '../moves.ts';
import type { PendingDecision } from '../pending-decision.ts';
import type { ActiveRun } from '../state.ts';
import { openCalls } from '../tools/decide-calls.ts';
import { conflictWith } from './on-thread.ts';

export function onThreadReply(
  pending: PendingDecision,
  reply: ThreadGranted | ThreadRefused,
): void {
  const { step, thread, rewind, imported } = pending.run;
  if (step.at !== 'thread') return;
  if (reply.type === 'thread.refused')
    return pending.add(fail(reply.isOfAnother ? 'thread_conflict' : 'thread_busy', reply.message));
  const { number } = reply;
  // A repeat of the grant that it had before it stepped aside.
  if (number <= (thread?.number ?? 0) && pending.run.absence) return;
  const { runId, nth } = reply.memory.last ?? {};
  if (rewind && (runId !== rewind.from?.runId || nth !== rewind.from?.nth))
    return pending.add(fail('thread_conflict', 'The thread has gone on meanwhile. Try again.'));
  const memory = rewind ? { ...reply.memory, ...rewind.to, last: rewind.to.last } : reply.memory;
  const conflict = conflictWith(pending.run, memory.history);
  if (conflict) return pending.add(fail('thread_conflict', conflict));
  pending.add({ type: 'thread.entered', number, memory });
  if (imported) pending.add(...importing(pending.run, imported));
  else openCalls(pending, step.verdicts);
}

function importing(run: ActiveRun, messages: ImportedMessage[]): Next[] {
  const entries: TranscriptEntry[] = [];
  let vault: Vault | undefined;
  for (const { role, text: given } of messages) {
    const masked = maskAnswer(run, given);
    if (!masked)
      return [
        fail(
          'input_rejected',
          'It takes too long to search for personal data. Import fewer messages at a time.',
        ),
      ];
    const { text } = masked;
    entries.push(role === 'user' ? { role, text } : { role, text, calls: [] });
    if (masked.vault) vault = Object.assign(vault ?? {}, masked.vault);
  }
  return [{ type: 'thread.imported', entries, vault }, end({ status: 'completed', output: null })];
}
