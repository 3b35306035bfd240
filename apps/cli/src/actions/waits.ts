import { answerIn } from '@belay/messages';
import { connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { describeWait } from '../following/wait-text.ts';
import { jsonIn } from '../json-values.ts';

export const answer = connected(
  async ({ belay, terminal }, { question }: { question?: string }, id: string, text: string) => {
    const open = (await belay.get(id)).waitingFor.filter(
      ({ kind, questionId }) => kind === 'question' && questionId === (question ?? questionId),
    );
    const [wait, another] = open;
    if (!wait?.questionId) throw new Failure('conflict', `The run ${id} waits for no such answer.`);
    if (another)
      throw new Failure(
        'usage',
        `Choose one with --question: ${open.map(describeWait).join('; ')}`,
      );
    const run = await belay.answer(id, wait.questionId, answerIn(text, wait));
    terminal.answer(run, () => terminal.print(`Answered. ${id} goes on.`));
  },
);

export const send = connected(
  async (
    { belay, terminal },
    options: { id?: string },
    id: string,
    name: string,
    json?: string,
  ) => {
    const data = json === undefined ? null : jsonIn('The data', json);
    const run = await belay.sendEvent(id, name, data, { id: options.id });
    terminal.answer(run, () => terminal.print(`Sent ${name} to ${id}.`));
  },
);
