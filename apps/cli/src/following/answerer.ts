import { answerIn, type Wait } from '@belay/messages';
import type { Connection } from '../connection.ts';
import { failureOf } from '../failures.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine, styled } from '../terminal/text.ts';
import { converse } from './questions.ts';

/** Asks at the terminal, or else says how to answer from elsewhere. `signal` aborts once it is closed. */
export async function attendToQuestion(
  terminal: Terminal,
  { belay, command }: Connection,
  runId: string,
  wait: Wait,
  signal: AbortSignal,
): Promise<void> {
  const { questionId = '', question = '', schema } = wait;
  terminal.note(styled('yellow', oneLine(question)));
  if (schema) terminal.note(oneLine(`  ${JSON.stringify(schema.enum ?? schema)}`));
  while (terminal.canAsk && !signal.aborted) {
    const text = await converse(terminal, signal, (ask) =>
      ask('Your answer, or Enter to leave it open: '),
    );
    if (!text) break;
    const failure = await belay
      .answer(runId, questionId, answerIn(text, wait))
      .then(() => undefined, failureOf);
    if (!failure) return;
    terminal.report(failure);
    if (failure.code !== 'invalid') break;
  }
  if (signal.aborted) return;
  const how = command(`runs answer ${runId} ANSWER --question ${questionId}`);
  terminal.alert(
    { waitingFor: wait },
    `Waiting for an answer. Give one from another terminal:\n  ${how}`,
  );
}
