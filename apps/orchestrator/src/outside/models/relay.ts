import { isThought, type ModelApi, type Thought, thoughtsIdOf } from '@belay/messages';
import type { Hearing } from '../../core/events/hearing.ts';
import { liveMaskOf } from '../../core/events/live-mask.ts';
import type { Answer, Reply } from '../../core/machine/client/client-state.ts';
import { BETWEEN_ANSWERS } from '../../core/machine/client/evolve-client.ts';
import type { ActiveRun } from '../../core/machine/state.ts';
import type { Fields, ReplyWriter } from '../apis/api.ts';
import { Unanswered } from '../failures.ts';

const BROKE_OFF = {
  status: 503,
  code: 'models_unavailable',
  message: 'The model failed in the middle of its answer. Send the request again.',
  retryAfterSeconds: 1,
};

/** Only a client of its provider's own API can read an answer's reasoning. */
export function thoughtsOf({ native }: Answer, api: ModelApi): Fields[] {
  if (native?.api !== api) return [];
  if (api !== 'chat') return (JSON.parse(native.json) as Fields[]).filter(isThought);
  const { callExtras, ...reasoning } = JSON.parse(native.json) as Fields;
  return Object.keys(reasoning).length > 0 ? [reasoning] : [];
}

/** Passes a request's text and reasoning on as they come. What the broadcast has lost, it takes from the run. */
export class Relay {
  /** How many answers have gone out whole. */
  private answers = 0;
  private hasSaid = false;
  /** Of the open answer. It stays when its model fails, since no client can take it back. */
  private said = '';
  private thinking = { id: '', read: 0, blocks: 0 };

  constructor(
    private readonly api: ModelApi,
    private readonly writer: Pick<ReplyWriter, 'text' | 'thinking' | 'thought'>,
    private readonly hearing: Hearing | undefined,
  ) {}

  see(run: ActiveRun): void {
    const { step, client } = run;
    if (!this.hearing) return;
    this.catchUp(client?.request?.answers ?? []);
    if (step.at !== 'model') return;
    const { text } = this.hearing;
    this.think(
      step.id,
      text.shownOf(thoughtsIdOf(step.id), () => undefined),
    );
    const heard = text.shownOf(step.id, () => liveMaskOf(run));
    if (!this.said.startsWith(heard)) this.say(heard);
  }

  /** A reply that was not live is its last answer alone. */
  finish({ answers, text }: Reply): void {
    this.catchUp(this.hearing ? answers : answers.slice(-1).map((last) => ({ ...last, text })));
  }

  private catchUp(answers: Answer[]): void {
    for (const answer of answers.slice(this.answers)) {
      const sent = this.thinking.id === answer.id ? this.thinking.blocks : 0;
      for (const block of thoughtsOf(answer, this.api).slice(sent)) this.writer.thought(block);
      this.say(answer.text);
      this.hasSaid ||= this.said !== '';
      this.said = '';
      this.answers++;
    }
  }

  /** After a failover, the next model's text can go on only from the very words that have gone out. */
  private say(whole: string): void {
    if (!whole.startsWith(this.said)) throw new Unanswered(BROKE_OFF);
    const news = whole.slice(this.said.length);
    if (news) this.writer.text(this.hasSaid && !this.said ? BETWEEN_ANSWERS + news : news);
    this.said = whole;
  }

  private think(id: string, heard: string): void {
    if (this.thinking.id !== id) this.thinking = { id, read: 0, blocks: 0 };
    const lines = heard.slice(this.thinking.read, heard.lastIndexOf('\n') + 1);
    this.thinking.read += lines.length;
    for (const line of lines.split('\n').slice(0, -1)) {
      const thought = JSON.parse(line) as Thought;
      if ('delta' in thought) this.writer.thinking(thought.delta, thought.id);
      else {
        this.writer.thought(thought.block);
        this.thinking.blocks++;
      }
    }
  }
}
